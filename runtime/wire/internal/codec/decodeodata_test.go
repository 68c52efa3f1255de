package codec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

func TestEpochOffsetIsMinutesForODataAndHoursAndMinutesForDotNet(t *testing.T) {
	oslo, chicago := zoneNamed(t, "Europe/Oslo"), zoneNamed(t, "America/Chicago")
	const noon = "1704110400000" // 2024-01-01T12:00:00Z
	for _, c := range []struct {
		options      wire.Options
		offset, want string
	}{
		{wire.Options{ODataDates: true}, "", "12:00:00Z"},
		{wire.Options{ODataDates: true}, "+0000", "12:00:00Z"},
		{wire.Options{ODataDates: true}, "+0060", "12:00:00+01:00"},
		{wire.Options{ODataDates: true}, "+60", "12:00:00+01:00"},
		{wire.Options{ODataDates: true}, "-0300", "12:00:00-05:00"},
		{wire.Options{ODataDates: true}, "+0330", "12:00:00+05:30"},
		{wire.Options{ODataDates: true}, "+0100", "TimeZone"},
		{wire.Options{ODataDates: true}, "+9999", "not a date"},
		{wire.Options{ODataDates: true, Location: oslo}, "", "12:00:00Z"},
		{wire.Options{ODataDates: true, Location: oslo}, "+0100", "13:00:00+01:00"},
		{wire.Options{ODataDates: true, Location: chicago}, "-0600", "06:00:00-06:00"},
		{wire.Options{}, "-0300", "09:00:00-03:00"},
		{wire.Options{}, "+0060", "TimeZone"},
		{wire.Options{}, "+0120", "TimeZone"},
		{wire.Options{Location: oslo}, "+0060", "12:00:00+01:00"},
	} {
		text := []byte(`"/Date(` + noon + c.offset + `)/"`)
		var got time.Time
		var held wire.Value
		err := c.options.Unmarshal(text, &got)
		if shown := fmt.Sprint(got.Format(time.RFC3339), err); !strings.Contains(shown, c.want) {
			t.Errorf("%s with %+v gave %s, want %s", text, c.options, shown, c.want)
		}
		_ = c.options.Unmarshal(text, &held)
		if later, _ := held.AsTime(); !later.Equal(got) {
			t.Errorf("%s with %+v gave %v through a Value, and else %v", text, c.options, later, got)
		}
	}
}

type optionalName struct {
	Name  *string    `json:"name,omitzero"`
	Count *int64     `json:"__count,omitzero"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

func TestEnvelopeIsTakenOffOrRefusedWhateverTheResult(t *testing.T) {
	type union = Either[*optionalName, []string]
	type declaresD struct {
		D     rgb        `json:"d"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	for _, c := range []struct {
		into       any
		body, want string // want is empty for a refusal
	}{
		{new(union), `{"d":{"name":"a"}}`, `{"name":"a"}`},
		{new(union), `{"d":{"results":["a"]} }`, `["a"]`},
		{new(optionalName), `{"d":{"results":{"name":"a"}}}`, `{"name":"a"}`},
		{new(optionalName), `{"name":"a","d":{"x":1}}`, `{"name":"a","d":{"x":1}}`},
		{new([]int), `{"d":{"results":[1]} }`, `[1]`},
		{new([]int), `{"d":[1],"__next":"b"}`, ""},
		{new(optionalName), `{"__count":1,"d":{"name":"a"}}`, ""},
		{new(map[string]int), `{"c":1,"d":2}`, `{"c":1,"d":2}`},
		{new(Either[*declaresD, *optionalName]), `{"d":{"R":1,"G":2,"B":3}}`, `{"d":{"R":1,"G":2,"B":3}}`},
		{new(union), `{"d":{"name":"a"},"other":1}`, ""},
		{new(union), `{"other":1,"d":["a"]}`, ""},
		{new(union), `{"d":{"results":["a"],"__next":"b"}}`, ""},
		{new(optionalName), `{"d":null,"other":1}`, ""},
		{new(optionalName), `{"d":{"name":"a"},"__count":1}`, ""},
		{new(map[string]wire.Value), `{"d":{"name":"a"},"other":1}`, ""},
	} {
		err := wire.Options{Envelope: true}.Unmarshal([]byte(c.body), c.into)
		if c.want == "" {
			expect.ErrorSays(t, err, "OData envelope")
		} else if wantMarshalled(t, c.into, c.want); err != nil {
			t.Errorf("%s: %v", c.body, err)
		}
	}
}

type rgb struct {
	R     int64      `json:"R"`
	G     int64      `json:"G"`
	B     int64      `json:"B"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

func TestADeferredLinkIsNoUndeclaredField(t *testing.T) {
	read := mustDecode[Allows[[]rgb]](t, `{"v":{"__deferred":{"uri":"Colours"}},"other":1}`)
	var keys []string
	codec.Undeclared(&read, func(_, key string) { keys = append(keys, key) })
	if len(keys) != 1 || keys[0] != "other" {
		t.Errorf("got the undeclared fields %q, want only other", keys)
	}
}
