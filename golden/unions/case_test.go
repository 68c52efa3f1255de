package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/unions/api"
)

func TestAConstChoosesTheVariant(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Command](t, `{"op":"open"}`), api.Command{Open: &api.CommandOpen{Op: "open"}})
	want.Equal(t, want.RoundTrip[api.Command](t, `{"op":"close"}`), api.Command{Close: &api.CommandClose{Op: "close"}})
}

func TestRequiredFieldsChooseTheVariant(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Target](t, `{"name":"P1"}`), api.Target{ByName: &api.ByName{Name: "P1"}})
	want.Equal(t, want.RoundTrip[api.Target](t, `{"rack":1,"slot":2}`), api.Target{ByAddress: &api.ByAddress{Rack: 1, Slot: 2}})
}

func TestPropertiesBesideAOneOfBelongToEachVariant(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Trigger](t, `{"id":1,"cron":"@daily"}`), api.Trigger{Timed: &api.TriggerTimed{ID: 1, Cron: "@daily"}})
	want.Equal(t, want.RoundTrip[api.Trigger](t, `{"id":2,"above":0.5}`), api.Trigger{Level: &api.TriggerLevel{ID: 2, Above: 0.5}})
}

func TestAValueThatMatchesNoVariantIsKeptRaw(t *testing.T) {
	want.Encodes(t, want.RoundTrip[api.Command](t, `{"op":"hold"}`).Unknown, `{"op":"hold"}`)
	want.Encodes(t, want.RoundTrip[api.Target](t, `{"rack":1}`).Unknown, `{"rack":1}`)
}
