package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/no-content-and-body/api"
)

func TestNoContentIsNilAndAnEmptyObjectIsNot(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, c := range []struct {
		status int
		body   string
		result *api.TakeNextBatchResponse
	}{
		{200, `{"lot":"L7"}`, &api.TakeNextBatchResponse{Lot: new("L7")}},
		{200, `{}`, &api.TakeNextBatchResponse{}},
		{204, ``, nil},
	} {
		src.RespondJSON(c.status, c.body)
		got, err := client.TakeNextBatch(t.Context(), nil)
		want.NoError(t, err)
		want.Equal(t, got, c.result)
	}
}
