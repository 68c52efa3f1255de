package codec_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

type Login struct {
	Created wire.Date  `json:"created" wire:"readonly"`
	ID      int64      `json:"id" wire:"readonly"`
	Realm   *string    `json:"realm,omitzero" wire:"const=%22plant%22"`
	Secret  string     `json:"secret" wire:"writeonly"`
	Version int64      `json:"version" wire:"const=2"`
	Extra   wire.Extra `json:"-" wire:"extra"`
}

func TestRequestsLeaveOutReadonlyAndFillInConst(t *testing.T) {
	wantSent(t, Login{ID: 7, Extra: wire.Extra{"id": wire.NullValue()}}, `{"realm":"plant","secret":"","version":2}`)
	wantSent(t, []any{&Login{ID: 7, Secret: "s"}}, `[{"realm":"plant","secret":"s","version":2}]`)
}

func TestMarshalInventsNoWriteonlyField(t *testing.T) {
	wantRoundTrip[Login](t, `{"created":"2024-03-01","id":0,"version":2}`, `{"created":"2024-03-01","id":7,"secret":"s","version":2}`)
}

func TestAnUnsetReadonlyFieldDoesNotFailMarshal(t *testing.T) {
	type stamped struct {
		Raw   unwritable `json:"raw" wire:"readonly"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	wantMarshalled(t, stamped{}, `{}`)
	wantMarshalled(t, Login{}, `{"created":"0000-00-00","id":0,"version":0}`)
	wantDecoded(t, `{"created":"0000-00-00","id":0,"version":0}`, Login{})
}

type unwritable struct{}

func (unwritable) MarshalJSON() ([]byte, error) { return nil, errors.New("unset") }

func TestRequiredZeroValuesAreWritten(t *testing.T) {
	type zeros struct {
		Bytes []byte           `json:"bytes"`
		List  []string         `json:"list"`
		Map   map[string]int64 `json:"map"`
		Maybe []string         `json:"maybe" wire:"nullable"`
		Ptr   *string          `json:"ptr"`
		Raw   wire.Value       `json:"raw"`
		Extra wire.Extra       `json:"-" wire:"extra"`
	}
	const want = `{"bytes":"","list":[],"map":{},"maybe":null,"ptr":null,"raw":null}`
	wantSent(t, zeros{}, want)
	wantRoundTrip[zeros](t, want)
	wantSent(t, []Reading(nil), `[]`)
	wantSent(t, (*Reading)(nil), `null`)
}

func TestASetFieldWinsOverItsKeyInExtra(t *testing.T) {
	extra := wire.Extra{"unit": jsonValue(t, `"F"`), "value": jsonValue(t, `9`)}
	wantMarshalled(t, Reading{Unit: new("K"), Extra: extra}, `{"unit":"K","value":0}`)
	wantMarshalled(t, Reading{Extra: extra}, `{"value":0,"unit":"F"}`)
}

func TestTheStringOptionQuotesNumbersAtAnyDepth(t *testing.T) {
	type counters struct {
		Deep  map[string][]*uint64 `json:"deep" wire:"string"`
		Exact wire.Decimal         `json:"exact" wire:"string"`
		Fixed int64                `json:"fixed" wire:"string,const=5"`
		Plain int64                `json:"plain"`
		Extra map[string]float64   `json:"-" wire:"extra,string"`
	}
	wantSent(t, counters{Deep: map[string][]*uint64{"a": {new(uint64(1)), nil}}, Exact: "1.50", Extra: map[string]float64{"x": math.NaN(), "y": 0.5}},
		`{"deep":{"a":["1",null]},"exact":"1.50","fixed":"5","plain":0,"x":"NaN","y":"0.5"}`)
}

func TestStringsAreEscapedOnlyAsJSONRequires(t *testing.T) {
	wantMarshalled(t, "<é>\"\\/\n\x00\x1f\x7f", `"<é>\"\\/\n\u0000\u001f`+"\x7f\"")
}

func TestTimesKeepTheirInstant(t *testing.T) {
	at := time.Date(2018, time.March, 26, 13, 4, 0, 3e6, time.UTC)
	wantSent(t, at.In(time.FixedZone("", -(3*3600+1800))), `"2018-03-26T09:34:00.003-03:30"`)
	wantSent(t, at.In(time.FixedZone("LMT", 3208)), `"2018-03-26T13:04:00.003Z"`)
	wantUnsendable(t, Reading{At: new(at.AddDate(9000, 0, 0))}, "$.at: the time is not in the years")

	got, err := appendRequest(wire.Options{ODataDates: true}, []byte("x="), Reading{At: &at})
	if want := `x={"at":"/Date(1522069440003)/","value":0}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestARequestRefusesADateThatIsNoDay(t *testing.T) {
	wantUnsendable(t, Needs[wire.Date]{}, "$.v: the date is not set")
	wantUnsendable(t, wire.Date{Year: 2023, Month: time.February, Day: 29}, "2023-02-29 is not a day")
}

func TestAValueThatContainsItselfIsAnError(t *testing.T) {
	list := make(NestedList, 1)
	list[0] = list
	var anything any
	anything = &anything
	var union SelfUnion
	union.Self = &union
	for _, v := range []any{list, anything, union} {
		wantUnsendable(t, v, "contain itself")
	}
}

func TestUnsetFieldsAreFilledInOnlyWhereThatIsSafe(t *testing.T) {
	type cat struct {
		Deleted *bool      `json:"deleted,omitzero" wire:"const=true"`
		Kind    string     `json:"kind" wire:"default=%22cat%22"`
		Version *string    `json:"version,omitzero" wire:"const=%22v1%22"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}
	type pet struct {
		Cat     *cat       `wire:"variant,when=cat"`
		Unknown wire.Value `wire:"unknown,by=kind"`
	}
	if got, err := appendRequest(wire.Options{}, nil, &cat{}); err != nil || string(got) != `{"kind":"cat","version":"v1"}` {
		t.Errorf("a request has %s, %v", got, err)
	}
	if got, err := wire.Marshal(&pet{Cat: &cat{}}); err != nil || string(got) != `{"kind":"cat"}` {
		t.Errorf("Marshal gives %s, %v", got, err)
	}
}

var tenInJuly = time.Date(2026, 7, 1, 10, 0, 0, 0, time.UTC)

func TestTimeZoneLeavesZeroAndMaxTimesDatesAndEpochTimesAlone(t *testing.T) {
	for _, zone := range []string{"Europe/Oslo", "America/Chicago"} {
		values := []any{time.Time{}, time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), wire.DateOf(tenInJuly)}
		got, _ := appendRequest(wire.Options{Location: zoneNamed(t, zone)}, nil, values)
		expect.Equal(t, zone, string(got), `["0001-01-01T00:00:00Z","9999-12-31T23:59:59Z","2026-07-01"]`)
		got, _ = appendRequest(wire.Options{Location: zoneNamed(t, zone), ODataDates: true}, nil, time.UnixMilli(1000))
		expect.Equal(t, zone, string(got), `"/Date(1000)/"`)
	}
}

func TestOffsetWithSecondsKeepsTheInstant(t *testing.T) {
	got, _ := appendRequest(wire.Options{Location: time.FixedZone("LMT", 3600+32)}, nil, tenInJuly)
	expect.Equal(t, "time", string(got), `"2026-07-01T11:00:00+01:00"`)
}
