package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/enum-symbols/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestEachValueHasAConstantAndRoundTrips(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for text, step := range map[string]api.TrimStep{
		"+1": api.TrimStepPlus1, "-1": api.TrimStepMinus1, "1": api.TrimStep1, "": api.TrimStepEmpty,
		"<": api.TrimStepLess, "<=": api.TrimStepLessEqual, "%": api.TrimStepPercent, "*": api.TrimStepStar,
		"hold": api.TrimStepHold2, "HOLD": api.TrimStepHold,
	} {
		body := `{"step":"` + text + `"}`
		src.RespondJSON(200, body)
		got, err := client.SetTrim(t.Context(), &api.SetTrimParams{Body: api.Trim{Step: step}})
		want.NoError(t, err)
		want.JSON(t, src.Body, body)
		want.Equal(t, got.Step, step)
	}
}

func TestNegativeAndPositiveIntegersHaveDistinctConstants(t *testing.T) {
	got := want.RoundTrip[api.Trim](t, `{"step":"1","direction":-1}`)
	want.Equal(t, got, api.Trim{Step: api.TrimStep1, Direction: new(api.TrimDirectionMinus1)})
	want.Equal(t, api.TrimDirection1, 1)
}
