package codec_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

// randomMap has keys that share long prefixes, are prefixes of each other, and end in zero bytes.
func randomMap[T any](r *rand.Rand, size int, elem func() T) map[string]T {
	pieces := []string{"a", "b", "0", "é", "\x00", "Plant1.Line1.", strings.Repeat("\x00", 8)}
	pieces, prefix := pieces[r.IntN(len(pieces)):], strings.Repeat("k", r.IntN(20))
	m := map[string]T{}
	for range size {
		key := []byte(prefix)
		for range r.IntN(12) {
			key = append(key, pieces[r.IntN(len(pieces))]...)
		}
		m[string(key)] = elem()
	}
	return m
}

func TestMapsAreSortedAsByEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		size := r.IntN(2 << r.IntN(11))
		for _, m := range []any{
			randomMap(r, size, r.Int64),
			randomMap(r, size, func() []int32 { return []int32{r.Int32()} }),
			randomMap(r, size, func() map[string]int64 { return randomMap(r, 3, r.Int64) }),
		} {
			want, _ := json.Marshal(m)
			if got, err := wire.Marshal(m); err != nil || string(got) != string(want) {
				t.Fatalf("got %.300s, %v\nwant %.300s", got, err, want)
			}
		}
	}
}
