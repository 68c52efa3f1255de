package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/yaml-plain-scalars/api"
)

func TestUnquotedWordsAndDatesAreStrings(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.SetRelay(t.Context(), &api.SetRelayParams{Body: api.SetRelayBody{
		On: api.SetRelayBodyOnOff, Contact: new(api.SetRelayBodyContactNo), Y: 1, Edition: new(api.SetRelayBodyEdition20240301),
	}}))
	want.JSON(t, src.Body, `{"on":"off","contact":"NO","y":1,"edition":"2024-03-01"}`)
}

func TestAnUnquotedErrorStatusIsAnError(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(409, "")
	want.Error(t, client.SetRelay(t.Context(), &api.SetRelayParams{}), "409 Conflict")
}
