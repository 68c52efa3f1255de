package wire_test

import (
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAUnionWithNoVariantIsNullButNoRequest(t *testing.T) {
	wantRoundTrip[Upset](t, `null`)
	wantUnsendable(t, Needs[Upset]{}, "$.v: no variant of Upset is set")
}

func TestAUnionTakesOneVariant(t *testing.T) {
	wantUnsendable(t, Upset{Limit: &LimitUpset{}, Trip: &TripUpset{}}, "both Limit and Trip of Upset are set")
	wantUnsendable(t, Upset{Trip: &TripUpset{}, Unknown: wire.NullValue()}, "both Trip and Unknown")
}

func TestAnyOfMergesObjectsThatAgree(t *testing.T) {
	type several struct {
		Reading *Reading              `wire:"variant"`
		Map     map[string]wire.Value `wire:"variant"`
		Text    *string               `wire:"variant"`
		Unknown wire.Value            `wire:"unknown,any"`
	}
	with := func(members string) several {
		return several{Reading: &Reading{Payload: jsonValue(t, `{"a":1}`), Value: 1}, Map: mustDecode[map[string]wire.Value](t, members)}
	}
	wantSent(t, with(`{}`), `{"payload":{"a":1},"value":1}`)
	wantSent(t, with(`{"payload":{"b":2},"value":1.0,"x":[]}`), `{"payload":{"a":1,"b":2},"value":1,"x":[]}`)
	wantUnsendable(t, with(`{"payload":{"a":2}}`), "$.payload.a: Map of several cannot be sent")
	wantUnsendable(t, several{Reading: &Reading{}, Text: new("a")}, "only objects can be merged")
}

func TestARequestFillsInTheDiscriminator(t *testing.T) {
	wantSent(t, Upset{Limit: &LimitUpset{}}, `{"kind":"limit","threshold":0}`)
	wantSent(t, Upset{Limit: &LimitUpset{Kind: "LimitUpset"}}, `{"kind":"LimitUpset","threshold":0}`)
	wantSent(t, Upset{Trip: &TripUpset{}}, `{"kind":"trip","breaker":""}`)
	wantSent(t, Numbered{One: &Needs[int64]{}}, `{"v":1}`)
	wantSent(t, Numbered{Other: &Reading{}}, `{"value":0}`)
	wantSent(t, Upset{Unknown: jsonValue(t, `{"kind":"new"}`)}, `{"kind":"new"}`)
	wantMarshalled(t, Upset{Trip: &TripUpset{}}, `{"breaker":""}`)
}

func TestARequestRefusesADiscriminatorThatContradictsItsVariant(t *testing.T) {
	wantUnsendable(t, Upset{Limit: &LimitUpset{Kind: "trip"}}, `$.kind: "trip" contradicts the variant Limit`)
	wantUnsendable(t, Upset{Trip: &TripUpset{Extra: wire.Extra{"kind": jsonValue(t, `"new"`)}}}, "contradicts the variant Trip")
	wantUnsendable(t, Numbered{Other: &Reading{Extra: wire.Extra{"v": jsonValue(t, `1`)}}}, "contradicts the variant Other")
}
