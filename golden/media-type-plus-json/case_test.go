package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/media-type-plus-json/api"
)

func TestSuffixedTypesAreJSONBothWays(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "application/vnd.plant.setpoint+json; charset=utf-8", `{"target":72}`)
	got, err := client.ChangeSetpoint(t.Context(), &api.ChangeSetpointParams{Body: api.Setpoint{Target: new(int64(72))}})
	want.NoError(t, err)
	want.Equal(t, src.Header.Get("Content-Type"), "application/merge-patch+json")
	want.JSON(t, src.Body, `{"target":72}`)
	want.Equal(t, *got.Target, 72)
}

func TestAProblemIsATypedError(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(409, "application/problem+json", `{"title":"loop in manual"}`)
	_, err := client.ChangeSetpoint(t.Context(), &api.ChangeSetpointParams{})
	want.Equal(t, want.ErrorBody[api.ChangeSetpointConflictError](t, err).Title, new("loop in manual"))
}
