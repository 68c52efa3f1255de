package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/type-arrays/api"
)

func TestAValueKeepsItsJSONTypeAndANullItemStaysNull(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for text, sample := range map[string]api.Sample{
		`{"value":7.5,"quality":null,"window":[1,null,3]}`: {Value: api.SampleValue{Number: new(7.5)}, Window: []*int64{new(int64(1)), nil, new(int64(3))}},
		`{"value":"7.5","quality":"good","window":null}`:   {Value: api.SampleValue{String: new("7.5")}, Quality: new("good")},
	} {
		src.RespondJSON(200, text)
		got, err := client.GetSample(t.Context(), nil)
		want.NoError(t, err)
		want.Equal(t, *got, sample)
		want.Encodes(t, got, text)
	}
}
