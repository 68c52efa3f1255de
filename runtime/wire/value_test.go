package wire_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // Windows has no IANA time zone database

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAValueKnowsItsKind(t *testing.T) {
	for text, want := range map[string]string{`null`: "null", `false`: "boolean", `-1`: "number", `""`: "string", `[]`: "array", `{}`: "object"} {
		v, err := wire.ParseValue(text)
		if err != nil || v.Kind().String() != want || v.IsZero() || v.IsNull() != (want == "null") {
			t.Errorf("%s: got %v, %v", text, v.Kind(), err)
		}
	}
	if v, err := wire.ParseValue(`{`); err == nil || v.Kind() != wire.KindAbsent || fmt.Sprint(v) != "<absent>" {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestAValueGivesNoSilentZero(t *testing.T) {
	for _, v := range []wire.Value{{}, wire.NullValue(), jsonValue(t, `{}`)} {
		_, errString := v.AsString()
		_, errInt := v.AsInt64()
		_, errFloat := v.AsFloat64()
		_, errDecimal := v.AsDecimal()
		_, errBool := v.AsBool()
		_, errTime := v.AsTime()
		if errs := []error{errString, errInt, errFloat, errDecimal, errBool, errTime}; slices.Contains(errs, nil) {
			t.Errorf("%v: got %v", v, errs)
		}
	}
}

func TestAValueRemembersTheConnectionsTimeZone(t *testing.T) {
	var v wire.Value
	if err := (wire.Options{Location: zoneNamed(t, "Asia/Tokyo")}).Unmarshal([]byte(`["2024-03-01T09:00:00"]`), &v); err != nil {
		t.Fatal(err)
	}
	items, err := v.AsArray()
	if err != nil {
		t.Fatal(err)
	}
	if at, err := items[0].AsTime(); err != nil || !at.Equal(time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %v, %v", at, err)
	}
}

func TestValuesAndNullablesAreNotComparable(t *testing.T) {
	if reflect.TypeFor[wire.Value]().Comparable() || reflect.TypeFor[wire.Nullable[int]]().Comparable() {
		t.Error("== compiles")
	}
}

func TestTheValueTypesWorkWithEncodingJSON(t *testing.T) {
	type record struct {
		Note   wire.Nullable[string] `json:"note,omitzero"`
		Raw    wire.Value            `json:"raw,omitzero"`
		Day    wire.Date             `json:"day,omitzero"`
		Amount wire.Decimal          `json:"amount,omitzero"`
		Row    *Reading              `json:"row,omitzero"`
	}
	for _, text := range []string{`{}`, `{"note":null,"raw":null}`, `{"note":"a","raw":[1.0],"day":"2024-03-01","amount":19.90,"row":{"value":1,"x":2}}`} {
		var r record
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(r); err != nil || string(got) != text {
			t.Errorf("got %s, %v; want %s", got, err, text)
		}
	}
}

func TestADayBeginsAfterASkippedMidnight(t *testing.T) {
	// São Paulo went from 00:00 straight to 01:00.
	got := wire.Date{Year: 2018, Month: time.November, Day: 4}.In(zoneNamed(t, "America/Sao_Paulo"))
	if want := "2018-11-04T01:00:00-02:00"; got.Format(time.RFC3339) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestOnlyAJSONNumberIsADecimal(t *testing.T) {
	for _, d := range []wire.Decimal{"1/2", "0x10", "NaN", "1.", " 1", `"1"`} {
		_, errParse := wire.ParseDecimal(string(d))
		_, errRat := d.Rat()
		_, errFloat := d.Float64()
		_, errInt := d.Int64()
		if errs := []error{errParse, errRat, errFloat, errInt}; slices.Contains(errs, nil) {
			t.Errorf("%s: got %v", d, errs)
		}
	}
}

func TestMaxDepthBoundsWhatIsRead(t *testing.T) {
	for _, limit := range []int{2, 2000} {
		var v wire.Value
		nested := strings.Repeat("[", limit) + strings.Repeat("]", limit)
		options := wire.Options{MaxDepth: limit}
		if err := options.Unmarshal([]byte(nested), &v); err != nil {
			t.Errorf("%d deep: %v", limit, err)
		}
		expect.ErrorSays(t, options.Unmarshal([]byte("["+nested+"]"), &v), "MaxJsonDepth")
	}
}

func jsonValue(t *testing.T, text string) wire.Value {
	t.Helper()
	v, err := wire.ParseValue(text)
	expect.NoError(t, err)
	return v
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	loc, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func TestErrorsAreOfThisPackagesTypesOnEveryPath(t *testing.T) {
	err := wire.Options{}.DecodeBody(wire.FormatXML, "", []byte(`<r><value>high</value></r>`), new(Reading))
	expect.Equal(t, "XML", reflect.TypeOf(err), reflect.TypeFor[*wire.DecodeError]())
	_, err = wire.Marshal(wire.Decimal("ten"))
	expect.Equal(t, "Marshal", reflect.TypeOf(err), reflect.TypeFor[*wire.EncodeError]())
}
