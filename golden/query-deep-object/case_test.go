package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/query-deep-object/api"
)

func TestSetFieldsAreSentInBrackets(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	params := &api.FindAlarmsParams{Match: &api.FindAlarmsMatch{}}
	want.NoError(t, client.FindAlarms(t.Context(), params))
	src.WantRequest("GET /alarms")

	params.Match = &api.FindAlarmsMatch{Area: new("R&D"), Acked: new(false)}
	want.NoError(t, client.FindAlarms(t.Context(), params))
	src.WantRequest("GET /alarms?match%5Barea%5D=R%26D&match%5Backed%5D=false")

	params.Labels = map[string]string{"line": "2"}
	want.NoError(t, client.FindAlarms(t.Context(), params))
	src.WantRequest("GET /alarms?match%5Barea%5D=R%26D&match%5Backed%5D=false&labels%5Bline%5D=2")
}
