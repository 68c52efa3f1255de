package codec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestKeysMatchByExactCaseAndTheRestAreKeptSorted(t *testing.T) {
	wantRewritten[Reading](t, `{"z":[1, {"b" : 2}],"Unit":"K","value":1,"a":null,"valu":1e2}`,
		`{"value":1,"Unit":"K","a":null,"valu":1e2,"z":[1,{"b":2}]}`)
	wantUnreadable[Reading](t, "$.value: a required field is missing", `{"Value":1}`)
}

func TestUnknownKeysMayDifferFromRowToRow(t *testing.T) {
	wantRewritten[[]Reading](t,
		`[{"a":1,"value":1,"b":2},{"a":3,"value":1,"b":4},{"ab":5,"value":1},{"b" :6,"\u0061":7,"value":1},{"b":8,"\u0061":9,"value":1,"c":0},{"value":1}]`,
		`[{"value":1,"a":1,"b":2},{"value":1,"a":3,"b":4},{"value":1,"ab":5},{"value":1,"a":7,"b":6},{"value":1,"a":9,"b":8,"c":0},{"value":1}]`)
	wantUnreadable[[]Reading](t, "$[1].b: the key is repeated", `[{"value":1,"a":1,"b":2},{"value":1,"b":1,"b":2}]`)
}

func TestUnknownKeysAreNotCarriedToTheNextDocument(t *testing.T) {
	buffer := []byte(`{"value":1,"a":2}`)
	var first, second Reading
	err := wire.Unmarshal(buffer, &first)
	copy(buffer, `{"value":1,"b":2}`)
	if err := errors.Join(err, wire.Unmarshal(buffer, &second)); err != nil {
		t.Fatal(err)
	}
	wantMarshalled(t, []Reading{first, second}, `[{"value":1,"a":2},{"value":1,"b":2}]`)
}

func TestKeysMatchInAnyOrderSpacingAndEscaping(t *testing.T) {
	row := Reading{Unit: new("K"), Value: 1}
	wantDecoded(t, "[{\"unit\":\"K\",\"value\":1},{\"value\":1,\"unit\":\"K\"},\r\n\t{ \"\\u0076alue\" : 1 , \"unit\"\n:\"K\" } ]",
		[]Reading{row, row, row})
}

func TestNamesThatAJSONTagCannotExpress(t *testing.T) {
	type odd struct {
		Comma *int64           `json:"-" wire:"name=a%2Cb%22,optional"`
		Empty string           `json:"-" wire:"name="`
		Dash  int64            `json:"-" wire:"name=-"`
		Extra map[string]int64 `json:"-" wire:"extra"`
	}
	const text = `{"a,b\"":1,"":"x","-":2,"more":3}`
	wantDecoded(t, text, odd{new(int64(1)), "x", 2, map[string]int64{"more": 3}})
	wantRoundTrip[odd](t, text, `{"":"","-":0}`)
	wantUnreadable[odd](t, `$["more items"]: want a number`, `{"more items":[]}`)
}

func TestARepeatedKeyMustRepeatItsValue(t *testing.T) {
	const repeated = "the key is repeated"
	wantUnreadable[Reading](t, "$.value: "+repeated, `{"value":1,"value":2}`, `{"value":1,"value":1,"value":2}`)
	wantUnreadable[Reading](t, "$.next: "+repeated, `{"value":1,"next":{"value":1,"unit":"K"},"next":{"value":1}}`)
	wantUnreadable[Reading](t, "$.x: "+repeated, `{"value":1,"x":1,"\u0078":2}`)
	wantUnreadable[map[string][]int64](t, "$.a: "+repeated, `{"a":[1],"a":[2]}`)
	wantRewritten[Reading](t, `{"labels":["a"],"value":1,"x":1,"labels":[ "a" ],"value":1.0,"x":1}`, `{"labels":["a"],"value":1,"x":1}`)
}

func TestNullInAnOptionalFieldIsAbsent(t *testing.T) {
	wantDecoded(t, `{"value":1,"at":null,"labels":null,"unit":null}`, Reading{Value: 1})
}

func TestNullableKeepsAbsentNullAndSetApart(t *testing.T) {
	wantRoundTrip[Reading](t, `{"value":1}`, `{"note":null,"value":1}`, `{"note":"","value":1}`,
		`{"next":{"next":null,"value":2},"value":1}`, `{"payload":null,"value":1}`)
	wantRoundTrip[Allows[wire.Nullable[[]string]]](t, `{}`, `{"v":null}`, `{"v":[]}`)
}

func TestNullInARequiredField(t *testing.T) {
	wantDecoded(t, `{"v":null}`, Needs[[]string]{V: []string{}})
	wantDecoded(t, `{"v":null}`, Needs[map[string]bool]{V: map[string]bool{}})
	wantDecoded(t, `{"v":null}`, Needs[*string]{})
	wantDecoded(t, `{"v":null}`, Needs[wire.Value]{V: wire.NullValue()})
	wantUnreadable[Needs[string]](t, "$.v: null", `{"v":null}`)
	wantUnreadable[Needs[Reading]](t, "$.v: null", `{"v":null}`)
	wantUnreadable[Needs[Either[*bool, *string]]](t, "$.v: null", `{"v":null}`)
	wantUnreadable[Needs[*string]](t, "$.v: a required field is missing", `{}`)
	wantUnreadable[Reading](t, "$: null", `null`)
}

func TestNullElementsNeedATypeThatHoldsThem(t *testing.T) {
	wantRoundTrip[[]*int64](t, `[1,null,3]`)
	wantRoundTrip[[][]int64](t, `[[],null,[1]]`)
	wantRoundTrip[[][]byte](t, `["",null]`)
	wantRoundTrip[map[string]map[string]*Reading](t, `{"a":null,"b":{},"c":{"d":null,"e":{"value":1}}}`)
	wantUnreadable[[]int64](t, "$[1]: null", `[1,null]`)
	wantUnreadable[map[string]string](t, "$.a: null", `{"a":null}`)
}

func TestAnOptionalEmptySliceOrMapRoundTrips(t *testing.T) {
	wantRoundTrip[Allows[[]string]](t, `{}`, `{"v":[]}`)
	wantRoundTrip[Allows[[]byte]](t, `{}`, `{"v":""}`)
	wantRoundTrip[Allows[map[string]Grade]](t, `{}`, `{"v":{}}`)
}

func TestAnEmptyStringForAnOptionalTimeOrNumberIsAbsent(t *testing.T) {
	wantDecoded(t, `{"value":1,"at":"","count":"","unit":""}`, Reading{Value: 1, Unit: new("")})
	wantDecoded(t, `{"v":""}`, Allows[wire.Nullable[wire.Date]]{})
	wantUnreadable[Reading](t, "$.value: want a number", `{"value":""}`)
}

func TestAnObjectOfManyFieldsChecksThemAll(t *testing.T) {
	fields := []reflect.StructField{{Name: "Extra", Type: reflect.TypeFor[wire.Extra](), Tag: `json:"-" wire:"extra"`}}
	var pairs []string
	for i := range 200 {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[int64](), Tag: reflect.StructTag(fmt.Sprintf(`json:"f%d"`, i))})
		pairs = append(pairs, fmt.Sprintf(`"f%d":%d`, i, i))
	}
	target := reflect.New(reflect.StructOf(fields)).Interface()
	whole := "{" + strings.Join(pairs, ",") + "}"
	if err := wire.Unmarshal([]byte(whole), target); err != nil {
		t.Fatal(err)
	}
	wantMarshalled(t, target, whole)
	err := wire.Unmarshal([]byte(strings.Replace(whole, `"f190"`, `"other"`, 1)), target)
	if err == nil || !strings.HasPrefix(err.Error(), "$.f190: a required field is missing") {
		t.Errorf("got %v", err)
	}
}

func TestADeferredLinkStaysInExtra(t *testing.T) {
	const text = `{"v":{"__deferred":{"uri":"Logs('1')/Errors"}}}`
	link := wire.Extra{"v": jsonValue(t, `{"__deferred":{"uri":"Logs('1')/Errors"}}`)}
	wantDecoded(t, text, Needs[[]Reading]{Extra: link})
	wantDecoded(t, text, Allows[*Reading]{Extra: link})
	wantRoundTrip[Needs[[]Reading]](t, text)
	wantRoundTrip[Needs[Reading]](t, text)
	wantRoundTrip[Allows[*Reading]](t, text)
	wantMarshalled(t, Needs[[]int64]{V: []int64{1}, Extra: link}, `{"v":[1]}`)
	wantUnreadable[Needs[[]Reading]](t, "$.v: want an array", `{"v":{"__deferred":{},"more":1}}`)
	wantUnreadable[Needs[string]](t, "$.v: want a string", text)
}

func TestResultsStandForAnArrayOnlyIfNothingIsLost(t *testing.T) {
	wantDecoded(t, `{"v":{ "results" : [1,2] }}`, Needs[[]int64]{V: []int64{1, 2}})
	wantUnreadable[Needs[[]int64]](t, "$.v: want an array",
		`{"v":{"results":[1],"__next":"page2"}}`, `{"v":{"__count":"1","results":[1]}}`, `{"v":{}}`, `{"v":{"results":null}}`)
	wantUnreadable[Needs[[]int64]](t, "$.v.results[1]:", `{"v":{"results":[1,true]}}`)
}

func TestTuplesKeepEveryItem(t *testing.T) {
	wantRoundTrip[Span](t, `[1]`, `[1,2]`, `[1,null,"a"]`, `[1,2,null]`, `[1,2,"a",true,{}]`)
	wantUnreadable[Span](t, "$[0]: a required item is missing", `[]`)
	wantUnreadable[Span](t, "$[1]: want a number", `[1,{}]`)
	wantUnreadable[Span](t, "$[4]: not valid JSON", `[1,2,"a",1,x]`)
}

func TestAFieldWithSeveralMismatchesGetsOneRemedy(t *testing.T) {
	wantUnreadable[[]Reading](t, `add "Reading.Value: optional raw" under relax`, `[{"value":"high"},{},{"value":null}]`)
	wantUnreadable[[]Reading](t, `$[1].at: not a date and time`, `[{"value":1,"at":"2024-03-01T10:00:00"},{"value":1,"at":"junk"}]`)
}

func TestADecodeErrorSaysWhereWhyAndHowToRelax(t *testing.T) {
	const relax = `; to accept it, add "%s" under relax in sturdy.yaml`
	for text, want := range map[string]string{
		`{"items":[{"value":1},{}]}`:                  `$.items[1].value: a required field is missing` + fmt.Sprintf(relax, "Reading.Value: optional"),
		`{"items":[{"value":null}]}`:                  `$.items[0].value: null, but not declared nullable` + fmt.Sprintf(relax, "Reading.Value: optional"),
		`{"items":[{"value":"high"}]}`:                `$.items[0].value: want a number (found "high")` + fmt.Sprintf(relax, "Reading.Value: raw"),
		`{"items":[{"value":1,"labels":["a",null]}]}`: `$.items[0].labels[1]: null, but not declared nullable` + fmt.Sprintf(relax, "Reading.Labels: raw"),
		`{"items":[{"value":`:                         `$.items[0].value: the JSON ends too soon`,
	} {
		if err := wire.Unmarshal([]byte(text), new(Readings)); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestADecodeErrorIsShortAndPrintable(t *testing.T) {
	long := strings.Repeat("x", 1e5)
	err := wire.Unmarshal([]byte(`{"`+long+`":{"value":"`+"\u202e\xff"+long+`"}}`), new(map[string]Reading))
	decodeErr, ok := errors.AsType[*wire.DecodeError](err)
	if !ok || len(err.Error()) > 500 || strings.ContainsAny(err.Error(), "\u202e\ufffd") || decodeErr.Path != "$."+long+".value" {
		t.Errorf("got %.600q", err)
	}
}

func TestInputMustBeOneWholeValue(t *testing.T) {
	const whole = ` {"labels":["a\u00e9\n"],"note":null,"value":-1.5e+3,"x":[true,false,{"y":null}]}`
	mustDecode[Reading](t, "\uFEFF"+whole+"\n")
	for i := range len(whole) {
		wantUnreadable[Reading](t, "ends too soon", whole[:i])
	}
	wantUnreadable[Reading](t, "not valid JSON", whole+"{}", whole+"\x00", `{"value":1,}`, `{"value":01}`, `{"value" 1}`,
		`{"value":1,"labels":["a",]}`, `{"value":1,"unit":nul}`, "{\"value\":1,\"unit\":\"\n\"}", `<html>`)
}

func TestNestingStopsAtAThousand(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	wantRoundTrip[NestedList](t, nested(1000))
	wantRoundTrip[wire.Value](t, nested(1000))
	wantUnreadable[NestedList](t, "MaxJsonDepth, 1000", nested(1001))
	wantUnreadable[wire.Value](t, "MaxJsonDepth, 1000", nested(1001))
}

func TestDecodingIntoAUsedValueLeavesNothingStale(t *testing.T) {
	v := mustDecode[Reading](t, `{"value":1,"unit":"K","labels":["a"],"x":1}`)
	earlier := v
	if err := json.Unmarshal([]byte(`{"value":2,"labels":["b"]}`), &v); err != nil {
		t.Fatal(err)
	}
	wantMarshalled(t, v, `{"labels":["b"],"value":2}`)
	wantMarshalled(t, earlier, `{"labels":["a"],"unit":"K","value":1,"x":1}`)
}

func TestAFailedDecodeLeavesNothingBehind(t *testing.T) {
	var rows map[string][]Reading
	if err := wire.Unmarshal([]byte(`{"a":[{"value":1,"unit":"K"},{"unit":"K"}]}`), &rows); err == nil || rows != nil {
		t.Fatalf("got %v, %v", rows, err)
	}
	wantRoundTrip[map[string][]Reading](t, `{"a":[{"value":1},{"value":2}]}`)
}

func TestUnmarshalNeedsAPointer(t *testing.T) {
	for _, target := range []any{nil, Reading{}, (*Reading)(nil)} {
		if err := wire.Unmarshal([]byte("null"), target); err == nil {
			t.Errorf("%T was accepted", target)
		}
	}
}

func TestNoResultAliasesTheInput(t *testing.T) {
	const text = `{"labels":["one"],"payload":{"a":1},"unit":"kPa","value":1,"key":"more"}`
	data := []byte(text)
	var v Reading
	if err := wire.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	clear(data)
	mustDecode[Reading](t, strings.ReplaceAll(text, "one", "two"))
	wantMarshalled(t, v, text)
}

func TestASmallKeptStringKeepsLittleMemoryAlive(t *testing.T) {
	before := liveBytes()
	kept := mustDecode[[]Reading](t, `[{"value":1,"unit":"kPa"},{"value":1,"unit":"`+strings.Repeat("x", 8<<20)+`"}`+
		strings.Repeat(`,{"value":1,"unit":"`+strings.Repeat("y", 400)+`"}`, 20000)+`]`)[0].Unit
	if pinned := liveBytes() - before; pinned > 1<<20 || *kept != "kPa" {
		t.Errorf("%q pins %d bytes", *kept, pinned)
	}
}

func TestArraysOfEveryLengthKeepTheirItemsApart(t *testing.T) {
	var want [][]Needs[int64]
	for _, length := range []int{0, 1, 4, 5, 3000, 2, 129, 600, 3, 20000, 7} {
		row := make([]Needs[int64], length)
		for i := range row {
			row[i].V = int64(length + i)
		}
		want = append(want, row)
	}
	data, err := wire.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			var got [][]Needs[int64]
			if err := wire.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the rows differ; error %v", err)
			}
			for _, row := range got {
				if cap(row) > 2*len(row) {
					t.Errorf("%d items hold room for %d", len(row), cap(row))
				}
			}
		})
	}
	group.Wait()
}

func TestMapsOfEverySizeKeepTheirEntries(t *testing.T) {
	var objects []string
	for _, size := range []int{0, 9, 300, 1, 199, 200, 201, 5000, 2} {
		fields := make([]string, size)
		for i := range fields {
			fields[i] = fmt.Sprintf(`"k%05d":%d,`, i, i%100)
		}
		objects = append(objects, "{"+strings.Join(fields, "")+`"v":1}`)
	}
	text := "[" + strings.Join(objects, ",") + "]"
	wantRoundTrip[[]map[string]int64](t, text)
	wantRoundTrip[[]map[string]*int8](t, text)
	for i, got := range mustDecode[[]Needs[int64]](t, text) {
		if want := strings.Count(objects[i], ","); len(got.Extra) != want {
			t.Errorf("object %d kept %d undeclared fields, want %d", i, len(got.Extra), want)
		}
	}
	wantUnreadable[map[string]int64](t, "repeated", strings.TrimSuffix(objects[2], "}")+`,"k00000":7}`)
}

func TestWhatIsReadAtTheDeepestSettingCanBeWritten(t *testing.T) {
	text := strings.Repeat("[", 10000) + strings.Repeat("]", 10000)
	var got NestedList
	if err := (wire.Options{MaxDepth: 10000}).Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	wantMarshalled(t, got, text)
}

func TestBytesOfEveryLengthAreWrittenAsEncodingJSONDoes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 300 {
		data := make([]byte, size)
		_, _ = random.Read(data)
		want, _ := json.Marshal([][]byte{data, data})
		wantMarshalled(t, [][]byte{data, data}, string(want))
	}
}

func TestALargeArrayAllocatesLittleMoreThanItsItems(t *testing.T) {
	for _, rows := range []int{10000, 100000, 300000} {
		data := []byte(`[{"value":1}` + strings.Repeat(`,{"value":1}`, rows-1) + `]`)
		var before, after runtime.MemStats
		var got []Reading
		runtime.ReadMemStats(&before)
		err := wire.Unmarshal(data, &got)
		runtime.ReadMemStats(&after)
		allocated, needed := after.TotalAlloc-before.TotalAlloc, uint64(rows)*uint64(reflect.TypeFor[Reading]().Size())
		if err != nil || len(got) != rows || allocated > needed*13/10 {
			t.Errorf("%d rows of %d bytes in all allocated %d; error %v", len(got), needed, allocated, err)
		}
	}
}
