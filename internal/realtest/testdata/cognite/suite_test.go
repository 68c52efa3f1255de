package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/realtest/imitation"
	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

const assetCount, firstID = 9500, 1<<53 - 10_000

// respondWithAssets requires the same filter and limit with every cursor.
func respondWithAssets(c sourcetest.Call[*ListAssetsParams], _ *sourcetest.Reply) (*DataWithCursorAsset, error) {
	var body struct {
		Cursor string
		Limit  int
		Filter struct{ Source string }
	}
	if err := json.Unmarshal(c.Body, &body); err != nil || c.HTTP.Method != http.MethodPost || body.Limit != 1000 ||
		body.Filter.Source != "SAP" {
		return nil, fmt.Errorf("unexpected %s of %s", c.HTTP.Method, c.Body)
	}
	from, _ := strconv.Atoi(strings.TrimPrefix(body.Cursor, "a+/="))
	to, next := min(from+body.Limit, assetCount), ""
	if to < assetCount {
		next = fmt.Sprintf(`,"nextCursor":"a+/=%d"`, to)
	}
	var items []string
	for i := from; i < to; i++ {
		items = append(items, fmt.Sprintf(`{"id":%d,"rootId":1,"name":"pump","createdTime":0,"lastUpdatedTime":0}`, firstID+i))
	}
	return nil, imitation.JSON(http.StatusOK, `{"items":[%s]%s}`, strings.Join(items, ","), next)
}

func TestEachAssetArrivesExactlyOnceUnderFaults(t *testing.T) {
	fake := sourcetest.NewLoopback(t)
	sourcetest.On(fake, &OpListAssets).Respond(respondWithAssets)
	imitation.Misbehave(fake)
	cognite := must.Have(New(fake.Config(), fake.Option()))
	defer cognite.Close()

	scope := &AssetListScope{Limit: new(int32(1000)), Filter: &AssetFilterFilter{Source: new("SAP")}}
	assets := must.Collect(cognite.ListAssetsAll(t.Context(), &ListAssetsParams{Body: scope}))
	for i, asset := range assets {
		if asset.ID != int64(firstID+i) {
			t.Fatalf("asset %d has the ID %d", i, asset.ID)
		}
	}
	if len(assets) != assetCount || scope.Cursor != nil {
		t.Errorf("got %d assets, want %d; the caller's cursor is now %v", len(assets), assetCount, scope.Cursor)
	}
}
