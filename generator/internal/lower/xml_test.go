package lower_test

import "testing"

func TestXMLObjectBecomesTagOptions(t *testing.T) {
	var examples []example
	for property, options := range map[string]string{
		`{type: string, xml: {nodeType: text}}`:                               "xml=#text",
		`{type: string, xml: {x-text: true}}`:                                 "xml=#text",
		`{type: string, xml: {nodeType: attribute}}`:                          "attr",
		`{type: string, xml: {prefix: p, namespace: "urn:p"}}`:                "xml=p:v,xmlns=urn:p",
		`{items: {type: string}, xml: {name: ignored, namespace: "urn:p"}}`:   "xmlns=urn:p",
		`{items: {type: string}, xml: {name: all, wrapped: true}}`:            "xml=all,wrap=all",
		`{items: {type: string, xml: {name: one}}, xml: {nodeType: element}}`: "xml=one,wrap=v",
		`{items: {type: string}, xml: {name: all, attribute: true}}`:          "xml=all,attr",
	} {
		examples = append(examples, example{name: property, schemas: `A: {properties: {v: ` + property + `}}`, want: []string{`wire:"` + options + `"`}})
	}
	check(t, examples)
}

func TestXMLBodyNamesItsRootAndItems(t *testing.T) {
	const tag = `Tag: {properties: {id: {type: string}}, xml: {prefix: p, namespace: "urn:p"}}`
	check(t, []example{
		{
			name: "prefix", schemas: tag, post: `requestBody: {content: {application/xml: {schema: {@Tag}}}}`,
			want: []string{`body:"application/xml,xml,root=p:Tag,xmlns=urn:p"`},
		},
		{
			name: "list", post: `requestBody: {content: {application/xml: {schema: {xml: {name: tags}, items: {type: string, xml: {name: tag}}}}}}`,
			want: []string{`body:"application/xml,xml,root=tags,xml=tag"`},
		},
	})
}
