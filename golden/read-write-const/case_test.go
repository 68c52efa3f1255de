package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/read-write-const/api"
)

func TestARequestDropsReadOnlyAndFillsConst(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"id":7,"version":"v2","badge":[1]}`)
	stored, err := client.PutOperator(t.Context(), &api.PutOperatorParams{Body: api.Operator{ID: 1, Pin: "0000"}})
	want.NoError(t, err)
	want.JSON(t, src.Body, `{"pin":"0000","version":"v2"}`)
	want.Equal(t, stored.ID, 7)

	stored.Pin = "1111"
	_, err = client.PutOperator(t.Context(), &api.PutOperatorParams{Body: *stored})
	want.NoError(t, err)
	want.JSON(t, src.Body, `{"pin":"1111","version":"v2","badge":[1]}`)
}

func TestAResponseMustHaveItsRequiredReadOnlyFields(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"version":"v2"}`)
	_, err := client.PutOperator(t.Context(), &api.PutOperatorParams{})
	want.Error(t, err, "$.id")
}

func TestEncodingJSONKeepsReadOnlyAndWriteOnlyFields(t *testing.T) {
	want.RoundTrip[api.Operator](t, `{"id":7,"pin":"0000","version":"v2"}`)
}
