package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/additional-properties-mixed/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestUndeclaredPropertiesAreTypedAndStayFlat(t *testing.T) {
	const text = `{"sampleId":"S1","ph":7.1,"brix":12.5}`
	assay := api.Assay{SampleID: "S1", Extra: map[string]float64{"ph": 7.1, "brix": 12.5}}
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	got, err := client.PutAssay(t.Context(), &api.PutAssayParams{Body: assay})
	want.NoError(t, err)
	want.JSON(t, src.Body, text)
	want.Equal(t, *got, assay)
	want.Encodes(t, got, text)
}
