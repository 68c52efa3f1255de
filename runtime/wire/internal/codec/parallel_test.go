package codec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

func useFourCores(tb testing.TB) {
	tb.Helper()
	codec.UseSmallShares(tb)
	before := runtime.GOMAXPROCS(4)
	tb.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// wantSameWithHelpers compares a decoder that has helpers with one that has none, because it has a Tolerance.
func wantSameWithHelpers[T any](t *testing.T, data []byte) {
	t.Helper()
	var got, want T
	alone := wire.Options{Tolerance: &wire.Tolerance{Allows: func(string) bool { return false }}}
	gotErr, wantErr := wire.Unmarshal(data, &got), alone.Unmarshal(data, &want)
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
		t.Fatalf("as %T, helpers change the result, or the error %v to %v, of\n%.3000s", got, wantErr, gotErr, data)
	}
}

func wantHelpersChangeNothing(t *testing.T, data []byte) {
	t.Helper()
	wantSameWithHelpers[[]branch](t, data)
	wantSameWithHelpers[branch](t, data)
	wantSameWithHelpers[[]Needs[[]int8]](t, data)
	wantSameWithHelpers[[]Either[*Needs[[]int8], *string]](t, data)
	wantSameWithHelpers[[]string](t, data)
	wantSameWithHelpers[[][]int16](t, data)
	wantSameWithHelpers[[]wire.Value](t, data)
}

// misleadingItems look like the start of an item where none starts.
var misleadingItems = [][]string{
	{`{"name":"a"}`, `{"name":"b","others":[{"name":"c"},{"name":"d"},{"name":"e"}]}`, `{"name":",{","sizes":[1,2]}`, `{"other":[{},{"name":1}]}`},
	{`{"v":[1,2]}`, `{"v":[],"w":[{"v":[300]},{"v":[3]},{"v":[4]}]}`, `{"v":[5]}`},
	{`"a"`, `"b,"`, `",\","`, `"],["`, `","`},
	{`[1]`, `[1,2,3]`, `[]`},
}

func TestHelpersChangeNoResultAndNoError(t *testing.T) {
	useFourCores(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		kinds, items := misleadingItems[random.IntN(len(misleadingItems))], make([]string, 1+random.IntN(400))
		for i := range items {
			items[i] = kinds[random.IntN(len(kinds))]
		}
		data := []byte("[" + strings.Join(items, ",") + "]")
		switch at := random.IntN(len(data)); random.IntN(8) {
		case 0:
			data = data[:at]
		case 1:
			data[at] = `"]}[{,7n`[random.IntN(8)]
		case 2:
			data = fmt.Appendf(nil, `{"others":%s,"left":{"others":%[1]s}}`, data)
		case 3:
			var indented bytes.Buffer
			_ = json.Indent(&indented, data, "", " ")
			data = indented.Bytes()
		}
		wantHelpersChangeNothing(t, data)
	}
}

func FuzzHelpersChangeNothing(f *testing.F) {
	useFourCores(f)
	for _, kinds := range misleadingItems {
		f.Add([]byte("[" + strings.Join(slices.Repeat(kinds, 20), ",") + "]"))
	}
	f.Fuzz(wantHelpersChangeNothing)
}

// A numbered is not safe for concurrent use: it counts the values that have been read before it.
type numbered struct{ before int }

var numberedSoFar int

func (n *numbered) UnmarshalJSON([]byte) error {
	n.before = numberedSoFar
	numberedSoFar++
	return nil
}

func TestMethodsOfAUsersTypeRunInOrder(t *testing.T) {
	useFourCores(t)
	numberedSoFar = 0
	for i, row := range mustDecode[[]Needs[numbered]](t, "["+strings.Repeat(`{"v":1},`, 2000)+`{"v":1}]`) {
		if row.V.before != i {
			t.Fatalf("%d values were read before row %d", row.V.before, i)
		}
	}
}
