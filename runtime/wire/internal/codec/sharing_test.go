package codec_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

// These tests cover the values that share memory: with their neighbors in a block, with a variant
// that has failed, or with the wire.Value that they are part of.

type branch struct {
	Name   *string    `json:"name,omitzero"`
	Sizes  []int32    `json:"sizes,omitzero"`
	Left   *branch    `json:"left,omitzero"`
	Others []branch   `json:"others,omitzero"`
	Extra  wire.Extra `json:"-" wire:"extra"`
}

func randomBranch(random *rand.Rand, depth int) (b branch) {
	length := func(usual, rare int) int { return random.IntN([]int{usual, rare}[random.IntN(20)/19]) }
	if random.IntN(4) > 0 {
		b.Name = new(strings.Repeat([]string{"a", "b", "é", "\n"}[random.IntN(4)], length(40, 5000)))
	}
	for range length(5, 400) {
		b.Sizes = append(b.Sizes, random.Int32())
	}
	if depth > 0 && random.IntN(2) == 0 {
		b.Left = new(randomBranch(random, depth-1))
	}
	for range min(depth, 1) * length(3, 20) {
		b.Others = append(b.Others, randomBranch(random, depth-1))
	}
	return b
}

func TestValuesFromBlocksAreKeptApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := make([]branch, 500)
	for i := range want {
		want[i] = randomBranch(random, 3)
	}
	data, _ := json.Marshal(want)
	got := mustDecode[[]branch](t, string(data))
	for _, b := range got {
		_, _ = append(b.Sizes, -1), append(b.Others, branch{})
	}
	if !reflect.DeepEqual(got, want) {
		t.Error("the rows differ")
	}
}

func TestAFailedVariantLeavesNothingInABlock(t *testing.T) {
	got := mustDecode[[]Either[[]Reading, *bool]](t, "[[]"+strings.Repeat(`,[{"value":1,"unit":"K","count":true}],[{"value":2}]`, 500)+"]")
	for i := 2; i < len(got); i += 2 {
		if !reflect.DeepEqual(got[i].First, []Reading{{Value: 2}}) {
			t.Fatalf("item %d is %+v", i, got[i])
		}
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestASmallKeptObjectKeepsLittleMemoryAlive(t *testing.T) {
	const small = `{"left":{"left":{"left":{"name":"twenty bytes of text"}}},"others":[{"others":[{},{}]}]},`
	before := liveBytes()
	huge := `{"name":"` + strings.Repeat("x", 4<<20) + `"}`
	kept := mustDecode[[]branch](t, "["+strings.Repeat(small, 100)+`{"left":`+huge+`,"others":[`+huge+"]},"+strings.Repeat(small, 20000)+"{}]")[99]
	if pinned := liveBytes() - before; pinned > 1<<20 || kept.Left == nil {
		t.Errorf("%+v pins %d bytes", kept, pinned)
	}
}

func bytesAllocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestVariantsThatFailAtEachLevelCopyALeafOnlyAFewTimes(t *testing.T) {
	const depth, size = 300, 1 << 18
	text := strings.Repeat(`{"next":`, depth) + `{"tail":[],"x":["` + strings.Repeat("x", size) + `"]}` + strings.Repeat(`,"tail":[true]}`, depth)
	if allocated := bytesAllocated(func() { mustDecode[Chain](t, text) }); allocated > 20*size {
		t.Errorf("%d bytes allocated %d", len(text), allocated)
	}
	wantRoundTrip[Chain](t, text)
}

// A relay tries Strict first, since it requires more. Loose must then take over what Strict has read.
type (
	relay struct {
		Strict  *strictRelay `wire:"variant"`
		Loose   *looseRelay  `wire:"variant"`
		Unknown wire.Value   `wire:"unknown"`
	}
	strictRelay struct {
		Next  *relay     `json:"next,omitzero"`
		Tail  []int8     `json:"tail"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	looseRelay struct {
		Next  *relay     `json:"next,omitzero"`
		Tail  []int16    `json:"tail,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

func TestAVariantTakesOverWhatAFailedOneHasRead(t *testing.T) {
	const depth, size = 300, 1 << 18
	text := strings.Repeat(`{"next":`, depth) + `{"tail":[],"x":"` + strings.Repeat("x", size) + `"}` + strings.Repeat(`,"tail":[300],"y":[1]}`, depth)
	if allocated := bytesAllocated(func() { mustDecode[relay](t, text) }); allocated > 20*size {
		t.Errorf("%d bytes allocated %d", len(text), allocated)
	}
	wantVariant[relay](t, text, "Loose")
	wantRoundTrip[relay](t, text)
}

func TestWalkingADeepValueCopiesALeafOnlyAFewTimes(t *testing.T) {
	const depth, size = 400, 1 << 18
	leaf := `"` + strings.Repeat("x", size) + `"`
	nested := func(n int) string { return strings.Repeat(`{"a":1,"b":[0,`, n) + leaf + strings.Repeat(`]}`, n) }
	down := func(v wire.Value, levels int) wire.Value {
		for range levels {
			fields, _ := v.AsObject()
			items, _ := fields["b"].AsArray()
			v = items[1]
		}
		return v
	}
	top := jsonValue(t, nested(depth))
	if allocated := bytesAllocated(func() { down(top, depth) }); allocated > 20*size {
		t.Errorf("%d bytes allocated %d", len(top.String()), allocated)
	}

	inner := down(top, 5)
	var group sync.WaitGroup
	for _, levels := range []int{0, 20, depth - 5} {
		group.Go(func() {
			if got := down(inner, levels).String(); got != nested(depth-5-levels) {
				t.Errorf("%d levels down is %.80s", levels, got)
			}
		})
	}
	group.Wait()
	if err := inner.Decode(new(Reading)); err == nil || !strings.HasPrefix(err.Error(), "$.value: a required field is missing") {
		t.Errorf("got %v", err)
	}
}

func TestASmallPartOfADeepValueKeepsLittleMemoryAlive(t *testing.T) {
	before := liveBytes()
	deep := strings.Repeat("[", 40) + strings.Repeat("]", 40)
	items, _ := jsonValue(t, fmt.Sprintf(`[%s,"%s"]`, deep, strings.Repeat("x", 8<<20))).AsArray()
	kept := items[0]
	if pinned := liveBytes() - before; pinned > 1<<20 || kept.String() != deep {
		t.Errorf("%v pins %d bytes", kept, pinned)
	}
}
