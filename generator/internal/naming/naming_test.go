package naming

import (
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func TestSchemasAreNamedAsAGoProgrammerWould(t *testing.T) {
	for schemas, want := range map[string]string{
		"RGB ALARM_STATE api_key":                                          "APIKey AlarmState RGB",
		"com.sap.api.MessageLog Client":                                    "ClientModel MessageLog",
		"io.k8s.apps.v1.Scale io.k8s.apps.v2.Scale io.k8s.core.v1.Pod":     "Pod V1Scale V2Scale",
		"card issuing.card checkout.session":                               "Card CheckoutSession IssuingCard",
		"microsoft.graph.user microsoft.graph.group microsoft.graph.drive": "Drive Group User",
		"Items[Point] unit Unit Unit2":                                     "ItemsPoint Unit Unit2 Unit3",
	} {
		c := &model.Client{}
		for name := range strings.FieldsSeq(schemas) {
			c.Types = append(c.Types, &model.Decl{Symbol: model.Symbol{Key: name, Words: name, Qualifier: "Model"}, Component: true})
		}
		err := Assign(c)
		var got []string
		for _, d := range c.Types {
			got = append(got, d.Name)
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s gives %v, %v; want %s", schemas, got, err, want)
		}
	}
}
