package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-v4-numbers/api"
)

func TestEveryInt64AndDecimalIsQuotedAndTheContentTypeSaysSo(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(201, `{"Amount":19.90,"Serial":9007199254740993,"Weight":0.10,"Lots":[7],"Lines":2,"Ratio":0.5}`)
	order := api.Order{Amount: "19.90", Serial: 9007199254740993, Weight: "0.10", Lots: []int64{7}, Lines: 2, Ratio: 0.5}
	got, err := client.CreateOrder(t.Context(), &api.CreateOrderParams{Body: order})
	want.NoError(t, err)
	want.Equal(t, src.Header.Get("Content-Type"), "application/json; IEEE754Compatible=true")
	want.JSON(t, src.Body, `{"Amount":"19.90","Serial":"9007199254740993","Weight":"0.10","Lots":["7"],"Lines":2,"Ratio":0.5}`)
	want.Equal(t, *got, order)
}
