package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/schema-name-reserved/api"
)

func TestSchemaNamesDoNotCollideWithTheClientsOwnNames(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"sessions":[{"station":"hmi-2"}],"pending":{"slot":4}}`)
	got, err := client.ListSessions(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, got, &api.ListSessionsResponse{
		Sessions: []api.ClientModel{{Station: new(api.String("hmi-2"))}}, Pending: &api.NewClient{Slot: new(int64(4))},
	})

	src.RespondJSON(500, `{"error":"bus down"}`)
	_, err = client.ListSessions(t.Context(), nil)
	want.Equal(t, want.ErrorBody[api.Error](t, err).Error, new("bus down"))
}
