package wire_test

import (
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

func ExampleNullable() {
	for _, note := range []wire.Nullable[string]{{}, wire.Null[string](), wire.Some("calibrated")} {
		data, _ := wire.Marshal(Reading{Note: note})
		fmt.Println(string(data), note, note.Or("-"))
	}
	// Output:
	// {"value":0} <absent> -
	// {"note":null,"value":0} null -
	// {"note":"calibrated","value":0} calibrated calibrated
}

func ExampleValue() {
	// A historian sends a number for a good reading and an object for a bad one.
	var values []wire.Value
	_ = wire.Unmarshal([]byte(`[71.5, {"Name": "I/O Timeout"}]`), &values)
	for _, v := range values {
		switch v.Kind() {
		case wire.KindNumber:
			fmt.Println(v.AsFloat64())
		case wire.KindObject:
			fields, _ := v.AsObject()
			fmt.Println(fields["Name"].AsString())
		}
	}
	// Output:
	// 71.5 <nil>
	// I/O Timeout <nil>
}

func ExampleValueOf() {
	fmt.Println(wire.ValueOf(map[string]any{"limit": 80, "tags": []string{"TT-101"}}))
	// Output: {"limit":80,"tags":["TT-101"]} <nil>
}

func ExampleDate() {
	day, _ := wire.ParseDate("2024-02-29")
	fmt.Println(wire.DateOf(day.In(time.UTC).AddDate(0, 0, 1)))
	// Output: 2024-03-01
}

func ExampleDecimal() {
	price := wire.Decimal("19.90")
	exact, _ := price.Rat()
	fmt.Println(price, exact)
	// Output: 19.90 199/10
}

func ExampleDecodeError() {
	var page Readings
	fmt.Println(wire.Unmarshal([]byte(`{"items":[{"value":1},{"value":"Shutdown"}]}`), &page))
	// Output: $.items[1].value: want a number (found "Shutdown"); to accept it, add "Reading.Value: raw" under relax in sturdy.yaml
}

func ExampleOptions_Unmarshal() {
	var at time.Time
	_ = wire.Options{Location: time.FixedZone("plant", 2*3600)}.Unmarshal([]byte(`"2024-03-01 12:00:00"`), &at)
	fmt.Println(at.UTC())
	// Output: 2024-03-01 10:00:00 +0000 UTC
}

func ExampleODataString() {
	oneInOslo := time.Date(2024, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))
	fmt.Println("Sender eq", wire.ODataString("O'Neil"), "and LogEnd gt", wire.ODataDateTime(oneInOslo),
		"and Changed lt", wire.ODataDateTimeOffset(oneInOslo))
	// Output: Sender eq 'O''Neil' and LogEnd gt datetime'2024-01-01T00:00:00' and Changed lt datetimeoffset'2024-01-01T01:00:00+01:00'
}

// Reading and Readings are written as the generator writes models.
type Reading struct {
	Note  wire.Nullable[string] `json:"note,omitzero"`
	Value float64               `json:"value"`
	Extra wire.Extra            `json:"-" wire:"extra"`
}

func (v Reading) MarshalJSON() ([]byte, error)     { return wire.Marshal(&v) }
func (v *Reading) UnmarshalJSON(data []byte) error { return wire.Unmarshal(data, v) }

type Readings struct {
	Items []Reading  `json:"items"`
	Extra wire.Extra `json:"-" wire:"extra"`
}
