package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/query-explode-false/api"
)

func TestOnlyTheSeparatorIsALiteralComma(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for query, params := range map[string]*api.GetTrendParams{
		"tags=TT1,PT%2C2":   {Tags: []string{"TT1", "PT,2"}},
		"lines=1&lines=2":   {Lines: []int64{1, 2}},
		"band=high,9,low,1": {Band: &api.GetTrendBand{Low: new(int64(1)), High: new(int64(9))}},
	} {
		want.NoError(t, client.GetTrend(t.Context(), params))
		src.WantRequest("GET /trend?" + query)
	}
}
