package codec_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sturdy/sturdy/runtime/wire"
)

// everything has a field of each form that the generator emits.
type everything struct {
	Bytes      []byte                              `json:"b,omitzero"`
	Chain      *Chain                              `json:"c,omitzero"`
	Date       wire.Nullable[wire.Date]            `json:"day,omitzero"`
	Either     []Either[*time.Time, []*Grade]      `json:"e,omitzero"`
	Flags      map[string]*bool                    `json:"f,omitzero"`
	Login      *Login                              `json:"l,omitzero"`
	SelfUnion  *SelfUnion                          `json:"m,omitzero"`
	Number     *wire.Decimal                       `json:"n,omitzero" wire:"string"`
	Others     map[string]Either[*Numbered, *Span] `json:"o,omitzero"`
	Rows       []Reading                           `json:"r,omitzero"`
	NestedList NestedList                          `json:"t,omitzero"`
	Alarms     []*Alarm                            `json:"u,omitzero"`
	Extra      wire.Extra                          `json:"-" wire:"extra"`
}

func FuzzWhatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	for _, seed := range []string{
		`{"b":"-_8","c":{"next":[{"tail":[300]}],"tail":[]},"day":"/Date(0)/","e":["2024-03-01 10:00+01",["good",null]]}`,
		`{"f":{"a":"true","b":null},"l":{"created":"2024-03-01","id":"7","version":2.0},"m":7,"n":"1.50","t":[[],null]}`,
		`{"o":{"a":{"v":1},"b":[1,null,"x",{}],"c":{"v":true,"kind":"trip","breaker":1}},"u":[{"kind":"limit","threshold":NaN},null,{}]}`,
		`{"r":{"results":[{"value":1,"at":"","next":{"__deferred":{}},"note":null,"value":1}]},"x":[ "\ud800" ]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second everything
		if err := wire.Unmarshal(data, &first); err != nil {
			if _, ok := errors.AsType[*wire.DecodeError](err); !ok || len(err.Error()) > 900 {
				t.Fatalf("%q: %T %v", data, err, err)
			}
			return
		}
		written, err := wire.Marshal(&first)
		if err != nil || !json.Valid(written) {
			t.Fatalf("%q was written as %q, %v", data, written, err)
		}
		if err := wire.Unmarshal(written, &second); err != nil {
			t.Fatalf("%q was written as %q: %v", data, written, err)
		}
		again, err := wire.Marshal(&second)
		if err != nil || !sameJSON(written, again) {
			t.Fatalf("%q was written as %q, then as %q, %v", data, written, again, err)
		}
		if _, wrapped := first.Extra["results"]; wrapped {
			return // it is OData's inner envelope
		}
		enveloped := slices.Concat([]byte(`{"d":`), written, []byte("}"))
		err = wire.Options{Envelope: true, MaxDepth: 1001}.Unmarshal(enveloped, &second)
		if content, _ := wire.Marshal(&second); err != nil || !bytes.Equal(content, again) {
			t.Fatalf("%q was read as %q, %v", enveloped, content, err)
		}
		if sent, err := appendRequest(wire.Options{}, nil, &first); err == nil && !json.Valid(sent) {
			t.Fatalf("%q was sent as %q", data, sent)
		}
	})
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return bytes.Equal(a, b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func FuzzMapsAndSlicesAgreeWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"a":[{"x":1.5,"y":null},null,{}],"b\n":[]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want map[string][]map[string]*float64
		if json.Unmarshal(data, &want) != nil || !jsontext.Value(data).IsValid() {
			return
		}
		if err := wire.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v; want %v", data, got, err, want)
		}
	})
}

func FuzzBytesAgreeWithEncodingBase64(f *testing.F) {
	long := strings.Repeat("QUJD", 20)
	for _, seed := range []string{"", "+/8=", "-_8", "-/8", long + "+/" + long, "_/AA" + long, long + "\r\n" + long, "AA*A" + long, "AA==" + long} {
		f.Add(seed)
	}
	for c := range 128 {
		f.Add(long[:c%32] + string(rune(c)) + long[c%32+1:])
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, err := wire.Marshal(text)
		if err != nil {
			return
		}
		want, wantErr := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
		if wantErr != nil {
			want, wantErr = base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
		}
		var got []byte
		if err := wire.Unmarshal(quoted, &got); (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("%q: got %x, %v; want %x, %v", text, got, err, want, wantErr)
		}
	})
}

func FuzzTimesAgreeWithPackageTime(f *testing.F) {
	f.Add(int64(1522069440), uint32(3e6), int16(330))
	f.Add(int64(-62167219200), uint32(1), int16(0))
	f.Add(int64(951782400), uint32(0), int16(-1))
	f.Fuzz(func(t *testing.T, seconds int64, nanos uint32, minutes int16) {
		at := time.Unix(seconds%3e11, int64(nanos%1e9)).In(time.FixedZone("", int(minutes%1440)*60))
		want, wantErr := at.MarshalJSON()
		got, err := wire.Marshal(at)
		if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
			t.Fatalf("got %s, %v; want %s, %v", got, err, want, wantErr)
		}
		if err == nil {
			if back := mustDecode[time.Time](t, string(want)); back.Format(time.RFC3339Nano) != at.Format(time.RFC3339Nano) {
				t.Errorf("%s was read as %v", want, back)
			}
		}
	})
}
