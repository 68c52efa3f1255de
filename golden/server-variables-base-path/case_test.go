package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/server-variables-base-path/api"
)

func TestVariablesFillTheServersURL(t *testing.T) {
	for site, values := range map[string]map[string]string{"north": nil, "south": {"site": "south"}} {
		base, err := api.Servers[0].BaseURL(values)
		want.NoError(t, err)
		want.Equal(t, listTagsURL(t, base), "https://"+site+".plant.example:8443/historian/v2/tags/")
	}
}

func TestABaseURLJoinsWithOneSlash(t *testing.T) {
	for _, base := range []string{"https://source.test/gw", "https://source.test/gw/"} {
		want.Equal(t, listTagsURL(t, base), "https://source.test/gw/tags/")
	}
}

func listTagsURL(t *testing.T, base string) string {
	client, src := stub.ConnectTo(t, base, api.New)
	src.RespondJSON(200, `[]`)
	_, err := client.ListTags(t.Context(), nil)
	want.NoError(t, err)
	return src.URL.String()
}
