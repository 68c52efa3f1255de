package codec_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestIntegersAreWrittenAsByEncodingJSON(t *testing.T) {
	r, numbers := rand.New(rand.NewPCG(1, 2)), []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power < 1e18; power *= 10 {
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	for n := range int64(1e4) { // every value of each half of eight digits
		numbers = append(numbers, n, n*1e4+r.Int64N(1e4))
	}
	for _, n := range numbers {
		want, _ := json.Marshal(n)
		if got, err := wire.Marshal(n); err != nil || string(got) != string(want) {
			t.Fatalf("got %s, %v, want %s", got, err, want)
		}
	}
}
