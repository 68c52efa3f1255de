package emit

import (
	"maps"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func TestATagValueHoldsNoSeparatorQuoteOrInvisibleCharacter(t *testing.T) {
	for text, want := range map[string]string{
		"a=b/c": "a=b/c", "größe": "größe", "50%,a|b": "50%25%2Ca%7Cb", "\" `\\": "%22%20%60%5C", "\n\x00\u202e": "%0A%00%E2%80%AE",
	} {
		if got := escape(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestANameThatIsInvalidInAJSONTagMovesToTheWireTag(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"@odata.id": {"json": "@odata.id,omitzero"},
		"-":         {"json": "-", "wire": "name=-,optional"},
		"":          {"json": "-", "wire": "name=,optional"},
		"a,string":  {"json": "-", "wire": "name=a%2Cstring,optional"},
		"it's":      {"json": "-", "wire": "name=it's,optional"},
	} {
		if got := FieldTags(&model.Decl{Form: model.Object}, &model.Field{WireName: name}); !maps.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
}
