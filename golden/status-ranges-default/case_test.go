package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/status-ranges-default/api"
	"github.com/sturdy/sturdy/runtime/source"
)

func TestAnyStatusOfTheSuccessRangeSucceeds(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, status := range []int{200, 203} {
		src.RespondJSON(status, `{"level":4}`)
		got, err := client.GetLevel(t.Context(), nil)
		want.NoError(t, err)
		want.Equal(t, *got.Level, 4)
	}
}

func TestACodeBeatsARangeWhichBeatsDefault(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	fail := func(status int, body string) error {
		src.RespondJSON(status, body)
		_, err := client.GetLevel(t.Context(), nil)
		return err
	}
	want.Equal(t, want.ErrorBody[api.Interlock](t, fail(423, `{"lockedBy":"plc-1"}`)).LockedBy, new("plc-1"))
	want.Equal(t, want.ErrorBody[api.Rejection](t, fail(400, `{"field":"tank"}`)).Field, new("tank"))
	want.Equal(t, want.ErrorBody[api.Outage](t, fail(503, `{"fault":"offline"}`)).Fault, new("offline"))

	_, ok := source.ErrorBody[api.Rejection](fail(423, `{}`))
	want.Equal(t, ok, false)
	_, ok = source.ErrorBody[api.Outage](fail(400, `{}`))
	want.Equal(t, ok, false)
}
