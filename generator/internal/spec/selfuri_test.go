package spec

import (
	"fmt"
	"testing"
)

func TestAReferenceIsResolvedAgainstSelfWithoutAFetch(t *testing.T) {
	const self = "https://specs.example/api/v2"
	for _, c := range []struct{ self, ref string }{
		{self, self + "#/components/schemas/B"},
		{self, "v2#/components/schemas/B"},
		{self, "/api/v2#/components/schemas/B"},
		{self, "shared/tag.yaml"},
		{self, "https://specs.example/api/shared/tag.yaml"},
		{self, "shared/unit#/U"},
		{self, "https://specs.example/api/ids/c"},
		{self, "back.yaml"},
		{"/api/v2", "/api/v2#/components/schemas/B"},
		{"/api/v2", "shared/tag.yaml"},
		{"urn:example:api", "urn:example:api#/components/schemas/B"},
		{"urn:example:api", "shared/tag.yaml"},
	} {
		t.Run(c.self+" "+c.ref, func(t *testing.T) {
			inTempDir(t, map[string]string{
				"api.yaml":         fmt.Sprintf("$self: %q\n", c.self) + withSchemas(fmt.Sprintf("A: {items: {$ref: %q}}, B: {title: found}, C: {$id: ids/c, title: found}", c.ref)),
				"shared/tag.yaml":  foundSchema,
				"shared/unit.yaml": "{$self: 'https://specs.example/api/shared/unit', U: {title: found}}",
				"back.yaml":        "{title: found, items: {$ref: '" + self + "#/components/schemas/B'}}",
			})
			equal(t, loaded(t, "api.yaml", Options{}).accepted("").schema("A").Items.Value.Title, "found")
		})
	}
}

func TestSelfOpensNoFileOutsideTheSpecsDirectory(t *testing.T) {
	inTempDir(t, map[string]string{"spec/api.yaml": "$self: https://specs.example/a/v2\n" + referringTo("/other.yaml"), "other.yaml": foundSchema})
	loaded(t, "spec/api.yaml", Options{}).rejected(outside)
}

func TestADefaultMappingWithoutATargetIsAnError(t *testing.T) {
	parsed(t, withSchemas("A: {discriminator: {propertyName: k, defaultMapping: '#/components/schemas/Gone'}}")).rejected("defaultMapping")
}
