package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/recursive-mutual/api"
)

func TestCyclesRoundTrip(t *testing.T) {
	const text = `{"name":"T1","outlet":{"source":{"name":"T0","outlet":{"source":"mains"}}},"vent":{"drainsTo":{"name":"T2","outlet":{"source":"rain"}}}}`
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	tank, err := client.GetTank(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, tank.Outlet.Source.Tank, &api.Tank{Name: "T0", Outlet: api.Pipe{Source: api.PipeSource{String: new("mains")}}})
	want.Encodes(t, tank, text)
}
