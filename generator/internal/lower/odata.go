package lower

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// recognizeOData decides which version of OData the service uses, if any. It reads the whole file,
// so that selecting operations cannot change how times and numbers are sent.
func (l *lowerer) recognizeOData() {
	root := l.doc.Root
	version, sapType := root.Get("x-odata-version").String(), strings.ToUpper(root.Get("x-sap-api-type").String())
	labelledV4 := strings.HasPrefix(version, "4") || sapType == "ODATAV4"
	if root.Get("x-odata-metadata").True() {
		l.client.ODataMetadata, l.client.ODataV4, l.client.ODataDates = true, labelledV4, !labelledV4
		return
	}
	if l.hasODataEnvelope() && !labelledV4 || strings.HasPrefix(version, "2") {
		l.client.ODataDates = true
		return
	}
	var hints odataHints
	hints.read(root)
	shapedAsV4 := hints.annotation || hints.valueList && (hints.queryOption || hints.errorSchema || sapType == "ODATA")
	// SAP's label ODATA means version 2, except in version 4 specs older than the label ODATAV4.
	l.client.ODataDates = sapType == "ODATA" && !labelledV4 && !shapedAsV4 && !hints.url && !strings.HasPrefix(version, "3")
	suggestsV4 := shapedAsV4 || hints.url || hints.numberOrString && (hints.queryOption || hints.errorSchema) ||
		mentionsODataV4.MatchString(l.client.Title+"\n"+l.client.Doc)
	l.client.ODataV4 = labelledV4 || suggestsV4 && version == "" && !l.client.ODataDates && !hints.inlineCount
	l.quotesEdmNumbers = l.client.ODataV4 && hints.quotedNumber
}

var (
	mentionsODataV4   = regexp.MustCompile(`(?i)\bodata[ _-]?(v|version )?4`)
	odataQueryOptions = []string{"$top", "$skip", "$filter", "$select", "$expand", "$orderby", "$count"}
	odataV4URL        = regexp.MustCompile(`(?i)/odata(4|/?v4)(/|$)`)
)

// odataHints records the features of a spec that suggest OData.
type odataHints struct {
	annotation     bool // a name such as @odata.nextLink, or a header or media type of version 4
	url            bool // a path such as /odata4/
	valueList      bool // a list in a property named value
	queryOption    bool // a parameter such as $filter
	errorSchema    bool // a schema named odata.error
	inlineCount    bool // $inlinecount, which version 4 dropped
	quotedNumber   bool // an int64 or a decimal that may be a string
	numberOrString bool // an int64 or a decimal that may be a string or a number
}

func (s *odataHints) read(n *tree.Node) {
	for _, item := range n.Items {
		s.read(item)
	}
	for _, entry := range n.Fields {
		s.readEntry(n, entry.Key, entry.Value)
		s.read(entry.Value)
	}
}

func (s *odataHints) readEntry(parent *tree.Node, key string, value *tree.Node) {
	text := value.String()
	switch {
	case key == "name":
		s.annotation = s.annotation || strings.EqualFold(text, "OData-Version") || strings.EqualFold(text, "OData-MaxVersion")
		s.queryOption = s.queryOption || slices.Contains(odataQueryOptions, text)
		s.inlineCount = s.inlineCount || text == "$inlinecount"
	case key == "url", key == "basePath":
		s.url = s.url || odataV4URL.MatchString(text)
	case key == "properties":
		s.valueList = s.valueList || value.Get("value").Get("items") != nil
	case key == "format" && isEdmNumberFormat(text):
		s.readNumber(parent)
	case key == "anyOf", key == "oneOf":
		// The format may be in each branch. If only the number has it, the schema is a plain union.
		if branches := value.Elements(); len(branches) > 1 && !slices.ContainsFunc(branches, func(b *tree.Node) bool {
			return !isEdmNumberFormat(b.Get("format").String())
		}) {
			s.readNumber(parent)
		}
	case strings.HasPrefix(key, "odata.error"):
		s.errorSchema = true
	case strings.Contains(key, "@odata."), strings.Contains(key, "odata.metadata="):
		s.annotation = true
	case strings.Contains(key, ";") && strings.Contains(strings.ToLower(key), "ieee754compatible=true"):
		s.annotation, s.quotedNumber = true, true
	case strings.HasPrefix(key, "/"):
		s.url = s.url || odataV4URL.MatchString(key)
	}
}

func (s *odataHints) readNumber(schema *tree.Node) {
	var types []string
	for _, n := range slices.Concat([]*tree.Node{schema}, schema.Get("anyOf").Elements(), schema.Get("oneOf").Elements()) {
		types = append(types, n.Get("type").String())
		for _, item := range n.Get("type").Elements() {
			types = append(types, item.String())
		}
	}
	if slices.Contains(types, "string") {
		s.quotedNumber = true
		s.numberOrString = s.numberOrString || slices.Contains(types, "number") || slices.Contains(types, "integer")
	}
}

func isEdmNumberFormat(format string) bool {
	return strings.EqualFold(format, "int64") || strings.EqualFold(format, "decimal")
}

// isQuotedEdmNumber reports whether an int64 or a decimal is sent as a string although the spec
// declares a number, because IEEE754Compatible=true applies to a whole body. A union's variant
// keeps its declared JSON type, because decoding selects the variant by that type.
func (l *lowerer) isQuotedEdmNumber(at *spec.Place, m *merged) bool {
	return l.quotesEdmNumbers && isEdmNumberFormat(m.format) && (at == nil || at.Role != spec.RoleVariant) &&
		slices.ContainsFunc(m.jsonTypes(), func(t string) bool { return t == "integer" || t == "number" })
}

// hasODataEnvelope reports whether the responses come in the envelope of version 2, an
// object whose only property is d.
func (l *lowerer) hasODataEnvelope() bool {
	isEnvelope := func(schema *tree.Node) bool {
		properties := schema.Get("properties")
		return len(properties.Entries()) == 1 && properties.Get("d") != nil &&
			slices.Contains([]string{"", "object", "array"}, properties.Get("d").Get("type").String())
	}
	for _, path := range l.doc.Root.Get("paths").Entries() {
		for _, op := range path.Value.Entries() {
			for _, response := range op.Value.Get("responses").Entries() {
				if isEnvelope(cmp.Or(response.Value.Get("schema"), response.Value.Get("content").Get("application/json").Get("schema"))) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(l.doc.Named, func(n spec.Named) bool { return isEnvelope(n.Place.Node) })
}

// allowEnvelope marks the responses of an OData version 2 service that are declared without the
// envelope. The service sends the envelope anyway, and the result would decode as an empty object.
func (l *lowerer) allowEnvelope(op operation) {
	for i := range op.Responses {
		r, t := &op.Responses[i], op.Result
		if r.Field != nil {
			t = r.Field.Type
		}
		for t != nil && (t.Kind == model.Stream || t.Kind == model.Event) {
			t = t.Elem
		}
		// A server may choose JSON where XML is declared.
		mayBeJSON := slices.Contains([]model.Format{model.JSON, model.Lines, model.Events, model.XML}, r.Format)
		r.Envelope = l.client.ODataDates && r.Success && mayBeJSON && t != model.Value && t.At("d") == nil
	}
}
