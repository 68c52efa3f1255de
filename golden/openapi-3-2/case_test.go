package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/openapi-3-2/api"
)

func TestQueryCarriesABodyAndItemSchemaTypesTheItems(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "application/jsonl", "4\n7\n")
	want.Items(t, client.SearchRecipes(t.Context(), &api.SearchRecipesParams{Body: []string{"malt"}}), 4, 7)
	src.WantRequest("QUERY /recipes")
	want.JSON(t, src.Body, `["malt"]`)
}

func TestAQuerystringParameterIsTheWholeQuery(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	filter := &api.PurgeRecipesFilter{Line: new(int64(2)), Owner: new("R&D")}
	want.NoError(t, client.PurgeRecipes(t.Context(), &api.PurgeRecipesParams{Filter: filter}))
	src.WantRequest("PURGE /recipes?line=2&owner=R%26D")
}
