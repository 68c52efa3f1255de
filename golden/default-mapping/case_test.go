package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/default-mapping/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestAnAbsentOrUnknownDiscriminatorSelectsTheDefault(t *testing.T) {
	for text, isDefault := range map[string]bool{`{"breaker":"Q1"}`: true, `{"kind":"new","breaker":"Q1"}`: true, `{"kind":"Trip"}`: false} {
		alarm := want.RoundTrip[api.Alarm](t, text)
		want.Equal(t, [2]bool{alarm.Other != nil, alarm.Trip != nil}, [2]bool{isDefault, !isDefault})
	}
}

func TestTheDefaultVariantAcceptsAnyDiscriminatorExceptAnotherVariants(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	put := func(kind *string) error {
		return client.PutAlarm(t.Context(), &api.PutAlarmParams{Body: api.Alarm{Other: &api.Other{Kind: kind}}})
	}
	want.NoError(t, put(nil))
	want.JSON(t, src.Body, `{}`)
	want.NoError(t, put(new("new")))
	want.JSON(t, src.Body, `{"kind":"new"}`)
	want.Error(t, put(new("Trip")), "contradicts the variant Other")
}
