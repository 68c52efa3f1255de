package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/param-name-go-keyword/api"
)

func TestParametersNamedAfterGoKeywordsKeepTheirWireNames(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.Select(t.Context(), &api.SelectParams{
		Type: "a", Range: "b", URL: "c", Ctx: "d", String: "e", Func: "f", Err: "g", Nil: new(true),
	}))
	src.WantRequest("GET /loops/a/b/c/d/e?func=f&err=g&nil=true")
}
