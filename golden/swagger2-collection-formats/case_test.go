package golden_test

import (
	"net/url"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/swagger2-collection-formats/api"
)

func TestEachCollectionFormatHasItsSeparatorInEveryLocation(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	list := []int64{1, 2}
	want.NoError(t, client.Filter(t.Context(), &api.FilterParams{
		CSV: list, Pipes: list,
		Plain: list, Commas: list, Spaces: list, Tabs: list, Bars: list, Each: list,
		XPlain: list, XSpaces: list, XTabs: list,
		Body: &api.FilterBody{Plain: list, Bars: list, Each: list},
	}))
	src.WantRequest("POST /filters/1,2/1%7C2?plain=1,2&commas=1,2&spaces=1%202&tabs=1%092&bars=1%7C2&each=1&each=2")
	for name, value := range map[string]string{
		"X-Plain": "1,2", "X-Spaces": "1 2", "X-Tabs": "1\t2", "Content-Type": "application/x-www-form-urlencoded",
	} {
		want.Equal(t, src.Header.Get(name), value)
	}
	form, err := url.ParseQuery(src.Body)
	want.NoError(t, err)
	want.Equal(t, form, url.Values{"plain": {"1,2"}, "bars": {"1|2"}, "each": {"1", "2"}})
}
