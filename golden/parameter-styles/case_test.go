package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/parameter-styles/api"
)

func TestEachStyleIsSerializedAsOpenAPIShows(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	colors, rgb := []string{"blue", "black"}, api.RGB{G: 200, R: 100}
	want.NoError(t, client.Mix(t.Context(), &api.MixParams{
		Label: colors, Matrix: colors, Simple: rgb,
		Spaces: colors, Pipes: colors, Spread: &rgb, Link: new("a/b:c"), Near: &rgb,
		XBase: &rgb, Tint: colors,
	}))
	src.WantRequest("GET /paints/.blue.black/;matrix=blue,black/G=200,R=100" +
		"?spaces=blue%20black&pipes=blue%7Cblack&G=200&R=100&link=a/b:c&near=%7B%22G%22%3A200%2C%22R%22%3A100%7D")
	want.Equal(t, src.Header.Get("X-Base"), "G,200,R,100")
	want.Equal(t, src.Header.Get("Cookie"), "tint=blue,black")
}
