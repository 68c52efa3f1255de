package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/path-param-escaping/api"
)

func TestAPathValueIsEncodedOnce(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `1.5`)
	for tag, encoded := range map[string]string{"Line 1/TT#4?50%": "Line%201%2FTT%234%3F50%25", "a%2Fb": "a%252Fb", "°C": "%C2%B0C"} {
		value, err := client.ReadTag(t.Context(), &api.ReadTagParams{Tag: tag})
		want.NoError(t, err)
		src.WantRequest("GET /tags/" + encoded + "/value")
		want.Equal(t, value, 1.5)
	}
}

func TestAValueThatWouldChangeThePathIsNotSent(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, tag := range []string{"", ".", ".."} {
		_, err := client.ReadTag(t.Context(), &api.ReadTagParams{Tag: tag})
		want.Error(t, err, "Tag")
		want.Equal(t, src.URL, nil)
	}
}
