package lower_test

import "testing"

func TestStructureThatEndsAsRawJSONIsCountedAndGivesAWarning(t *testing.T) {
	for schema, want := range map[string]struct{ structured, raw int }{
		`{}`:                              {0, 0},
		`{type: object}`:                  {0, 0},
		`{enum: [a, b]}`:                  {0, 0},
		`{items: {properties: {x: {}}}}`:  {2, 0},
		`{if: {}, then: {required: [x]}}`: {1, 1},
		`{type: object, if: {}, then: {properties: {x: {}}}}`:                                                    {1, 1},
		`{patternProperties: {a: {items: {}}, b: {type: string}}}`:                                               {2, 1},
		`{additionalProperties: false, patternProperties: {a: {properties: {x: {}}}, b: {properties: {x: {}}}}}`: {2, 0},
	} {
		client, warnings := example{schemas: "A: " + schema}.lower(t)
		if client.Structured != want.structured || client.Raw != want.raw || len(warnings) != want.raw {
			t.Errorf("%s: %d raw of %d structured, with warnings %v; want %d of %d", schema, client.Raw, client.Structured, warnings, want.raw, want.structured)
		}
	}
}
