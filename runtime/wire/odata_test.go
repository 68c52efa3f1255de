package wire_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

var oneInOslo = time.Date(2024, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))

func ExampleODataString() {
	fmt.Println("Sender eq", wire.ODataString("O'Neil"), "and LogEnd gt", wire.ODataDateTime(oneInOslo), "and Changed lt", wire.ODataDateTimeOffset(oneInOslo))
	// Output: Sender eq 'O''Neil' and LogEnd gt datetime'2024-01-01T00:00:00' and Changed lt datetimeoffset'2024-01-01T01:00:00+01:00'
}

func TestDateTimeKeyHasNoOffset(t *testing.T) {
	type params struct {
		At time.Time `path:"At,quoted"`
	}
	plan, err := wire.PlanRequest("/Rates(At=datetime'{At}')", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	got, err := plan.Encode(&params{oneInOslo}, wire.Options{})
	if want := "/Rates(At=datetime'2024-01-01T00:00:00')"; err != nil || strings.ReplaceAll(got.Path, "%3A", ":") != want {
		t.Errorf("got %s, %v; want %s", got.Path, err, want)
	}
}

func TestDotNetsMissingDateIsTheZeroTime(t *testing.T) {
	for _, zone := range []*time.Location{nil, oneInOslo.Location()} {
		got := oneInOslo
		if err := (wire.Options{Location: zone}).Unmarshal([]byte(`"0001-01-01T00:00:00"`), &got); err != nil || !got.IsZero() {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestWholeNumberThatAFloatWouldRoundIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"9007199254740993": true, "-1234567890123456789": true,
		"9007199254740992": false, "123456789012345680000": false, "1152921504606846976": false, "9.007199254740993e15": false,
	} {
		var got float64
		if err := wire.Unmarshal([]byte(text), &got); (err != nil) != refused {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}
