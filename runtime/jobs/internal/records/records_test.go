package records

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzRecordThatEncodesItselfIsWrittenAsByEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":1}`, " {\n\"a\" : [ 1.0e+2 , -0 ],\t\"a\":null }\n", "\"<&> \u2028 \\u0041 \\/ é\"", `"\ud800"`, `"\ufffd"`,
		"\"\xff\"", ``, `NaN`, `1 2`, `{"a":}`, "\"\n\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		record := new(json.RawMessage(data))
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		valid := encoder.Encode(record) == nil && utf8.Valid(data) && checkUTF8(record, want.Bytes()) == nil

		var got Lines
		if err := got.Add(record, 1); (err == nil) != valid || valid && got.String() != want.String() {
			t.Errorf("%q gave %q and the error %v; want %q", data, got.String(), err, want.String())
		}
	})
}

func TestNilPointerToRecordThatEncodesItselfIsNull(t *testing.T) {
	var got Lines
	if err := got.Add((*time.Time)(nil), 1); err != nil || got.String() != "null\n" {
		t.Errorf("got %q and the error %v, want null", got.String(), err)
	}
}
