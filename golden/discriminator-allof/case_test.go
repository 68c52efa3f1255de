package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/discriminator-allof/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestMappedAndImplicitValuesSelectTheirSubtype(t *testing.T) {
	const text = `[{"kind":"limit","threshold":80},{"kind":"TripAlarm","threshold":95,"breaker":"Q4"}]`
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	alarms, err := client.ListAlarms(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, alarms, []api.Alarm{
		{LimitAlarm: &api.LimitAlarm{Kind: "limit", Threshold: new(int64(80))}},
		{TripAlarm: &api.TripAlarm{Kind: "TripAlarm", Threshold: new(int64(95)), Breaker: new("Q4")}},
	})
	want.Encodes(t, alarms, text)
}
