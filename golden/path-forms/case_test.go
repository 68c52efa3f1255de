package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/path-forms/api"
)

func TestAnOperationInheritsOrOverridesItsPathsParameters(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.GetBay(t.Context(), &api.GetBayParams{Line: 1, Bay: "B", Depth: new(int64(2))}))
	src.WantRequest("GET /lines/1/bays/B?depth=2")
	want.NoError(t, client.ClearBay(t.Context(), &api.ClearBayParams{Line: 1, Bay: "B", Depth: "all"}))
	src.WantRequest("DELETE /lines/1/bays/B?depth=all")
}

func TestAQueryInAPathIsSentAndAFragmentIsNot(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.StopLines(t.Context(), &api.StopLinesParams{Area: new("north")}))
	src.WantRequest("POST /lines?action=stop&area=north")
	want.NoError(t, client.RestartLines(t.Context(), nil))
	want.Equal(t, src.URL.String(), "https://source.test/lines")
}

func TestAnODataKeyDoublesItsQuotes(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.GetLog(t.Context(), &api.GetLogParams{ID: "a'b"}))
	want.Equal(t, src.URL.Path, "/Logs('a''b')")
}

func TestAnOperationsServerOnTheSameHostChangesThePath(t *testing.T) {
	client, src := stub.ConnectTo(t, "https://source.test/gw/v1", api.New)
	want.NoError(t, client.GetStatus(t.Context(), nil))
	want.Equal(t, src.URL.String(), "https://source.test/gw/admin/status")
}
