package golden_test

import (
	"net/url"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/non-latin-names/api"
)

func TestNamesInAnyScriptReachTheWire(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for text, state := range map[string]api.State{
		"работает": api.StateРаботает,
		"停止":       api.State停止,
		"متوقف":    api.Stateمتوقف,
		"arrêté":   api.StateArrêté,
		"🔥":        api.StateU1F525,
	} {
		src.RespondJSON(200, `{"状態":"`+text+`"}`)
		pump, err := client.X状態を読む(t.Context(), &api.X状態を読むParams{Größe: &state})
		want.NoError(t, err)
		src.WantRequest("GET /%E7%8A%B6%E6%85%8B?gr%C3%B6%C3%9Fe=" + url.QueryEscape(text))
		want.Equal(t, *pump, api.Насос{X状態: state})
	}
}

func TestAnUnlistedValueIsKept(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Насос](t, `{"状態":"авария"}`).X状態.Known(), false)
	want.Equal(t, api.State停止.Known(), true)
}
