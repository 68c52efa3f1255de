package golden_test

import (
	"testing"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/paging-and-config/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

var at = time.UnixMilli(1522069440003).UTC()

func TestODataIsPagedWithoutConfiguration(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"d":{"results":[{"id":1,"at":"/Date(1522069440003)/","cost":0.10}],"__next":"Flows('a''b')/Logs?$skiptoken=1"}}`)
	var logs []api.Log
	for log, err := range client.ListLogsAll(t.Context(), &api.ListLogsParams{Name: "a'b"}) {
		want.NoError(t, err)
		logs = append(logs, log)
		src.RespondJSON(200, `{"d":{"results":[{"id":2,"sender":"s"}]}}`)
	}
	src.WantRequest("GET /Flows('a''b')/Logs?$skiptoken=1")
	want.Equal(t, logs, []api.Log{{ID: 1, At: &at, Cost: new(wire.Decimal("0.10"))}, {ID: 2, Sender: new("s")}})
}

func TestCursorGoesInTheBodyAndAReportedErrorEndsTheIteration(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"hits":[{"id":1}],"next":"c1"}`)
	var last error
	for _, last = range client.SearchAll(t.Context(), &api.SearchParams{Body: api.SearchBody{Since: &at}}) {
		src.RespondJSON(200, `{"hits":[],"fault":"index offline"}`)
	}
	want.JSON(t, src.Body, `{"cursor":"c1","since":"/Date(1522069440003)/"}`)
	want.Error(t, last, "index offline")
	want.Equal(t, api.OpSearch.Idempotent, true)
}
