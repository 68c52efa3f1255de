package codec_test

import (
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAUnionWithNoVariantIsNullInMarshalAndAnErrorInARequest(t *testing.T) {
	wantRoundTrip[Alarm](t, `null`)
	wantUnsendable(t, Needs[Alarm]{}, "$.v: no variant of Alarm is set")
}

func TestAUnionTakesOneVariant(t *testing.T) {
	wantUnsendable(t, Alarm{Limit: &LimitAlarm{}, Trip: &TripAlarm{}}, "both Limit and Trip of Alarm are set")
	wantUnsendable(t, Alarm{Trip: &TripAlarm{}, Unknown: wire.NullValue()}, "both Trip and Unknown")
}

func TestAnyOfMergesObjectsThatAgree(t *testing.T) {
	type several struct {
		Reading *Reading              `wire:"variant"`
		Map     map[string]wire.Value `wire:"variant"`
		Text    *string               `wire:"variant"`
		Unknown wire.Value            `wire:"unknown,any"`
	}
	with := func(fields string) several {
		return several{Reading: &Reading{Payload: jsonValue(t, `{"a":1}`), Value: 1}, Map: mustDecode[map[string]wire.Value](t, fields)}
	}
	wantSent(t, with(`{}`), `{"payload":{"a":1},"value":1}`)
	wantSent(t, with(`{"payload":{"b":2},"value":1.0,"x":[]}`), `{"payload":{"a":1,"b":2},"value":1,"x":[]}`)
	wantUnsendable(t, with(`{"payload":{"a":2}}`), "$.payload.a: Map of several cannot be sent")
	wantUnsendable(t, several{Reading: &Reading{}, Text: new("a")}, "only objects can be merged")
}

func TestARequestFillsInTheDiscriminator(t *testing.T) {
	wantSent(t, Alarm{Limit: &LimitAlarm{}}, `{"kind":"limit","threshold":0}`)
	wantSent(t, Alarm{Limit: &LimitAlarm{Kind: "LimitAlarm"}}, `{"kind":"LimitAlarm","threshold":0}`)
	wantSent(t, Alarm{Trip: &TripAlarm{}}, `{"kind":"trip","breaker":""}`)
	wantSent(t, Numbered{One: &Needs[int64]{}}, `{"v":1}`)
	wantSent(t, Numbered{Other: &Reading{}}, `{"value":0}`)
	wantSent(t, Alarm{Unknown: jsonValue(t, `{"kind":"new"}`)}, `{"kind":"new"}`)
	wantMarshalled(t, Alarm{Trip: &TripAlarm{}}, `{"breaker":""}`)
}

func TestARequestRefusesADiscriminatorThatContradictsItsVariant(t *testing.T) {
	wantUnsendable(t, Alarm{Limit: &LimitAlarm{Kind: "trip"}}, `$.kind: "trip" contradicts the variant Limit`)
	wantUnsendable(t, Alarm{Trip: &TripAlarm{Extra: wire.Extra{"kind": jsonValue(t, `"new"`)}}}, "contradicts the variant Trip")
	wantUnsendable(t, Numbered{Other: &Reading{Extra: wire.Extra{"v": jsonValue(t, `1`)}}}, "contradicts the variant Other")
}
