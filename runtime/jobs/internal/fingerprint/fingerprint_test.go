package fingerprint

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestStoredFormNeverChanges(t *testing.T) {
	// ef46db3751d8e999 is the published XXH64 of no bytes, and d24ec4f1a98c6e5b that of "a".
	list := OfID("a", "").Append(OfJSON(nil).Append(nil))
	expect.Equal(t, "list", fmt.Sprintf("%x", list), "ef46db3751d8e999"+fmt.Sprintf("%x", uint64(0xd24ec4f1a98c6e5b^0x51d8e999)))
}

func TestSetAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	type record struct{ id, version string }
	draw := func() record { return record{strconv.Itoa(random.IntN(500)), strconv.Itoa(random.IntN(3))} }
	left, ids := map[record]int{}, map[string]bool{}
	var list []byte
	for range 1000 {
		r := draw()
		left[r], ids[r.id], list = left[r]+1, true, OfID(r.id, r.version).Append(list)
	}
	set := NewSet(list)
	for range 3000 {
		r := draw()
		expect.Equal(t, fmt.Sprint("has the ID of ", r), set.HasID(OfID(r.id, r.version)), ids[r.id])
		expect.Equal(t, fmt.Sprint("takes ", r), set.Take(OfID(r.id, r.version)), left[r] > 0)
		left[r]--
	}
}
