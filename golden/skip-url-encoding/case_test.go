package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/skip-url-encoding/api"
)

func TestAnEncodedValueIsNotEncodedAgain(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.ListLocks(t.Context(), &api.ListLocksParams{Scope: "sites/a%20b", Filter: new("a%20b+c/d")}))
	src.WantRequest("GET /sites/a%20b/locks?filter=a%20b+c/d")
}

func TestAScopeMayStartWithASlash(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.ListLocks(t.Context(), &api.ListLocksParams{Scope: "/subscriptions/x"}))
	src.WantRequest("GET /subscriptions/x/locks")
	want.NoError(t, client.GetScope(t.Context(), &api.GetScopeParams{Scope: "/subscriptions/x"}))
	src.WantRequest("GET /v2/subscriptions/x")
}

func TestAnEncodedValueCannotChangeTheTarget(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, scope := range []string{"", "/", "//host/a", "..", "/..", "/a/../b", "a/%2E%2e", "a/"} {
		want.Error(t, client.ListLocks(t.Context(), &api.ListLocksParams{Scope: scope}), "field Scope")
	}
	want.Equal(t, src.URL, nil)
	want.NoError(t, client.ListLocks(t.Context(), &api.ListLocksParams{Scope: "a?b#c", Filter: new("a&b#c")}))
	src.WantRequest("GET /a%3Fb%23c/locks?filter=a%26b%23c")
}
