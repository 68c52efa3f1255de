package lower_test

import "testing"

func sending(media, schema string) string {
	return "operationId: op, requestBody: {required: true, content: {" + media + ": {schema: " + schema + "}}}"
}

func patching(schema string) string {
	return "/p: {patch: {" + sending("application/json", schema) + "}}"
}

const named = "{required: [name], properties: {name: {type: string}, note: {type: string}}}"

func TestAPatchMakesTheRequiredFieldsOfASharedSchemaOptional(t *testing.T) {
	create := "requestBody: {content: {application/json: {schema: " + named + "}}}"
	check(t, []example{
		{name: "a component", schemas: "A: " + named, paths: patching("{@A}"), want: []string{"Body APatch", "type APatch struct { Name *string"}},
		{name: "a word inside another", schemas: "Dispatch: " + named, paths: patching("{@Dispatch}"), want: []string{"Body DispatchPatch"}},
		{
			name: "an update that POST sends too", schemas: "AUpdate: " + named, paths: patching("{@AUpdate}"),
			post: "requestBody: {content: {application/json: {schema: {items: {@AUpdate}}}}}", want: []string{"Body AUpdatePatch"},
		},
		{name: "an inline copy of a create", paths: patching(named), post: create, want: []string{"type OpBody struct { Name *string"}},
		{name: "an inline merge patch", post: sending("application/strategic-merge-patch+json", named), want: []string{"type OpBody struct { Name *string"}},
		{name: "an inline extension", schemas: "A: " + named, paths: patching("{allOf: [{@A}, {properties: {why: {}}}]}"), want: []string{"type OpBody struct { Name *string"}},
		{name: "a wrapper", schemas: "A: " + named, paths: patching("{allOf: [{@A}], description: d}"), want: []string{"Body APatch", "type A struct { Name string"}},
		{name: "a taken name", schemas: "APatch: {type: string}, A: " + named, paths: patching("{@A}"), want: []string{"Body APatchPartial"}},
		{name: "an object declared as a JSON Patch", schemas: "A: " + named, paths: "/p: {patch: {" + sending("application/json-patch+json", "{@A}") + "}}", want: []string{"Body APatch"}},
		{
			name: "a cycle", schemas: "A: {required: [b], properties: {b: {@B}}}, B: {required: [a], properties: {a: {@A}}}", paths: patching("{@A}"),
			want: []string{"type APatch struct { B *BPatch", "type BPatch struct { A *APatch"},
		},
		{name: "typed extras", schemas: "A: {properties: {x: {}}, additionalProperties: {@B}}, B: " + named, paths: patching("{@A}"), want: []string{"Extra map[string]BPatch"}},
		{
			name: "a subtype", schemas: "A: {properties: {k: {type: string}}, discriminator: {propertyName: k}}, B: {allOf: [{@A}, " + named + "]}", paths: patching("{@A}"),
			want: []string{`B *BPatch wire:"variant,when=B"`},
		},
	})
}

func TestAPatchKeepsItsOwnRequiredFields(t *testing.T) {
	operation := "Step: {required: [op, path], properties: {op: {type: string}, path: {type: string}}}"
	check(t, []example{
		{name: "inline", paths: patching(named), want: []string{"type OpBody struct { Name string"}},
		{name: "named", schemas: "edit_pump: " + named, paths: patching("{@edit_pump}"), want: []string{"Body EditPump ", "Name string"}},
		{name: "JSON Patch", schemas: "A: " + named, paths: "/p: {patch: {" + sending("application/json-patch+json", "{items: {@A}}") + "}}", want: []string{"Body []A "}},
		{name: "nested operations", schemas: operation + ", A: {properties: {steps: {items: {@Step}}}}", paths: patching("{@A}"), want: []string{"Body A "}},
		{name: "nothing to leave out", schemas: "A: {required: [id, v], properties: {id: {readOnly: true}, v: {const: x}}}", paths: patching("{@A}"), want: []string{"Body A "}},
		{
			name: "constants that tell variants apart", schemas: "A: {oneOf: [{properties: {op: {const: open}}}, {properties: {op: {const: shut}}}]}", paths: patching("{@A}"),
			want: []string{"Body A "},
		},
	})
}
