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

// recognizeOData settles which version of OData the service speaks, if any. It looks at
// the file and not at the selected operations, so that selecting cannot change how times
// and numbers are sent.
func (l *lowerer) recognizeOData() {
	root := l.doc.Root
	version, sapType := root.Get("x-odata-version").String(), strings.ToUpper(root.Get("x-sap-api-type").String())
	labelledV4 := strings.HasPrefix(version, "4") || sapType == "ODATAV4"
	if l.hasODataEnvelope() && !labelledV4 || strings.HasPrefix(version, "2") {
		l.client.ODataDates = true
		return
	}
	var signs odataSigns
	signs.read(root)
	info := root.Get("info")
	shapedAsV4 := signs.annotation || signs.valueList && (signs.queryOption || signs.errorSchema || sapType == "ODATA")
	// SAP says ODATA of version 2, and said it of version 4 before that had a label.
	l.client.ODataDates = sapType == "ODATA" && !labelledV4 && !shapedAsV4 && !signs.url && !strings.HasPrefix(version, "3")
	suggestsV4 := shapedAsV4 || signs.url || signs.numberOrString && (signs.queryOption || signs.errorSchema) ||
		mentionsODataV4.MatchString(info.Get("title").String()+"\n"+info.Get("description").String())
	l.client.ODataV4 = labelledV4 || suggestsV4 && version == "" && !l.client.ODataDates && !signs.inlineCount
	l.quotesEdmNumbers = l.client.ODataV4 && signs.quotedNumber
}

var (
	mentionsODataV4 = regexp.MustCompile(`(?i)\bodata[ _-]?(v|version )?4`)
	odataV4URL      = regexp.MustCompile(`(?i)/odata(4|/?v4)(/|$)`)
)

// odataSigns are the traces that OData leaves in a spec.
type odataSigns struct {
	annotation     bool // a name such as @odata.nextLink, or a header or media type of version 4
	url            bool // a path such as /odata4/
	valueList      bool // a list in a property named value
	queryOption    bool // a parameter such as $filter
	errorSchema    bool
	inlineCount    bool // $inlinecount, which version 4 dropped
	quotedNumber   bool // an int64 or a decimal that may be a string
	numberOrString bool // one that may be a number too
}

func (s *odataSigns) read(n *tree.Node) {
	for _, item := range n.Items {
		s.read(item)
	}
	for _, entry := range n.Fields {
		s.readEntry(n, entry.Key, entry.Value)
		s.read(entry.Value)
	}
}

func (s *odataSigns) readEntry(parent *tree.Node, key string, value *tree.Node) {
	text := value.String()
	switch {
	case key == "name":
		s.annotation = s.annotation || strings.EqualFold(text, "OData-Version") || strings.EqualFold(text, "OData-MaxVersion")
		s.queryOption = s.queryOption || slices.Contains([]string{"$top", "$skip", "$filter", "$select", "$expand", "$orderby", "$count"}, text)
		s.inlineCount = s.inlineCount || text == "$inlinecount"
	case key == "url", key == "basePath":
		s.url = s.url || odataV4URL.MatchString(text)
	case key == "properties":
		s.valueList = s.valueList || value.Get("value").Get("items") != nil
	case key == "format" && isEdmNumberFormat(text):
		s.readNumber(parent)
	case key == "anyOf", key == "oneOf":
		// The format may stand in each branch. One that only the number has gives a union.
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

func (s *odataSigns) readNumber(schema *tree.Node) {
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

// isQuotedEdmNumber reports whether an int64 or a decimal is quoted although it is
// declared a JSON number: IEEE754Compatible=true holds for all of a body. A union's
// variant keeps its declared kind, by which a response chooses it.
func (l *lowerer) isQuotedEdmNumber(at *spec.Place, m *merged) bool {
	return l.quotesEdmNumbers && isEdmNumberFormat(m.format) && (at == nil || at.Role != spec.RoleVariant) &&
		slices.ContainsFunc(m.jsonTypes(), func(t string) bool { return t == "integer" || t == "number" })
}

// hasODataEnvelope reports whether the responses come in the envelope of version 2, an
// object whose only property is d.
func (l *lowerer) hasODataEnvelope() bool {
	isEnvelope := func(schema *tree.Node) bool {
		members := schema.Get("properties").Entries()
		return len(members) == 1 && members[0].Key == "d" && slices.Contains([]string{"", "object", "array"}, members[0].Value.Get("type").String())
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

// allowEnvelope marks the answers of such a service that are declared without the
// envelope. They come in it all the same, and would read as an object with no members.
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
		r.Envelope = l.client.ODataDates && r.Success && mayBeJSON && t != model.Value && typeAt(t, "d") == nil
	}
}
