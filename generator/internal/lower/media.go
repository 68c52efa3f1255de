package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// content is one media type of a body.
type content struct {
	media  string
	format model.Format
	at     *spec.Place
	// schemas holds the schema of the body, or of one item of a stream, if there is one.
	schemas  []*schema
	encoding openapi3.Encodings
}

var linesTypes = []string{
	"application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonl", "application/jsonlines",
	"application/x-jsonlines", "application/json-seq", "application/geo+json-seq", "application/stream+json",
}

// defaultMediaTypes gives the Content-Type of a request whose spec has only a range such as */*.
var defaultMediaTypes = map[model.Format]string{
	model.JSON: "application/json", model.Text: "text/plain", model.XML: "application/xml", model.Multipart: "multipart/form-data",
}

// formatPreference orders formats by how much of a body's structure they keep.
var formatPreference = []model.Format{
	model.JSON, model.Form, model.Multipart, model.XML, model.Lines, model.Events, model.Text, model.Binary,
}

// contents returns a body's media types, starting with the chosen one or else the best one. It
// leaves out those that only encode the same schema in another format.
func (l *lowerer) contents(owner *spec.Place, declared openapi3.Content, sending bool, chosen string) []content {
	var all []content
	names := sortedKeys(declared)
	// A key that is not a media type is a mistake, and is used only if there is no valid key.
	if valid := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "/") }); len(valid) > 0 {
		names = valid
	}
	for _, name := range names {
		all = append(all, l.content(owner.Child(spec.RoleMedia, name), declared[name], sending))
	}
	rank := func(c content) []int {
		base := mediatype.Base(c.at.Name)
		return []int{
			boolRank(c.at.Name != chosen),
			boolRank(c.schemas == nil && c.format != model.Binary && c.format != model.Text),
			slices.Index(formatPreference, c.format),
			boolRank(base != "application/json"), boolRank(!mediatype.IsJSON(lastListed(base))),
			boolRank(strings.Contains(base, "*")), len(c.media),
		}
	}
	slices.SortStableFunc(all, func(a, b content) int { return slices.Compare(rank(a), rank(b)) })

	var kept []content
	for _, c := range all {
		if !slices.ContainsFunc(kept, func(k content) bool { return l.isRedundant(c, k) }) {
			kept = append(kept, c)
			continue
		}
		// A download that has several media types accepts all of them.
		i := slices.IndexFunc(kept, func(k content) bool { return k.format == model.Binary })
		if i >= 0 && c.format == model.Binary && !sending && l.sameSchema(c, kept[i]) {
			kept[i].media += ", " + c.media
		}
	}
	return kept
}

func boolRank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// isRedundant reports whether c offers nothing that the preferred content k lacks.
func (l *lowerer) isRedundant(c, k content) bool {
	switch {
	case c.media == k.media: // c is a range such as */*, and would be sent as k's media type
		return true
	case c.format == model.Lines || c.format == model.Events:
		return c.format == k.format
	case c.format == model.Multipart && k.format != model.Multipart && l.hasFiles(c):
		return false
	case c.schemas == nil:
		return c.format == k.format || c.format != model.Binary && c.format != model.Text || strings.Contains(c.media, "*")
	}
	return l.sameSchema(c, k)
}

func (l *lowerer) sameSchema(a, b content) bool {
	if a.schemas == nil || b.schemas == nil {
		return a.schemas == nil && b.schemas == nil
	}
	return l.equalSchemas(a.schemas[0], b.schemas[0])
}

func (l *lowerer) hasFiles(c content) bool {
	for _, schemas := range l.merge(c.schemas...).properties() {
		m := l.merge(schemas...)
		if m.isBinary() || l.merge(m.items()...).isBinary() {
			return true
		}
	}
	return false
}

func (l *lowerer) content(at *spec.Place, declared *openapi3.MediaType, sending bool) content {
	c := content{media: strings.TrimSpace(at.Name), at: at, encoding: declared.Encoding}
	if ref := cmp.Or(declared.ItemSchema, declared.Schema); ref != nil {
		c.schemas = []*schema{ref.Value}
	}
	m := l.merge(c.schemas...)
	types := m.jsonTypes()
	structured := len(m.choices) > 0 || slices.Contains(types, "object") || slices.Contains(types, "array")
	base := mediatype.Base(c.media)
	wildcard := base == "*/*" || base == "application/*" || !strings.Contains(base, "/")
	isJSON, isXML := mediatype.IsJSON(lastListed(base)), mediatype.IsXML(lastListed(base))
	isForm, isScalar := base == "application/x-www-form-urlencoded", !structured && len(types) > 0 && m.format != "byte"

	switch {
	case base == "text/event-stream" && !sending:
		c.format = model.Events
	case m.isBinary():
		c.format = model.Binary
	case slices.Contains(linesTypes, base), declared.ItemSchema != nil && isJSON:
		c.format = model.Lines
		if items := m.items(); items != nil && declared.ItemSchema == nil {
			c.schemas = items
		} else if declared.ItemSchema == nil && !structured {
			c.schemas = nil // a scalar schema describes the whole stream, not one line
		}
	case isJSON, structured && (wildcard || base == "text/plain"):
		c.format = model.JSON
	case isForm && (structured || len(types) == 0) && !slices.Contains(types, "array"):
		c.format = model.Form
	case strings.HasPrefix(base, "multipart/") && sending && structured && !slices.Contains(types, "array"):
		c.format = model.Multipart
	case isXML && (m.has(hasProperties) || m.has(hasItems)):
		c.format = model.XML
	case base == "text/plain", isScalar && (wildcard || isXML || isForm || base == "text/html"):
		c.format = model.Text
	default:
		c.format = model.Binary
	}
	if sending && (wildcard || strings.Contains(base, "*")) {
		c.media = cmp.Or(defaultMediaTypes[c.format], "application/octet-stream")
	} else if !strings.Contains(base, "/") {
		c.media = "*/*"
	}
	return c
}

// lastListed returns the last media type of a list such as "text/json, application/json", which
// some specs write where a single media type belongs.
func lastListed(media string) string {
	base := mediatype.Base(media)
	return base[strings.LastIndex(base, ",")+1:]
}

var subtypeWords = map[string]string{
	"plain": "Text", "event-stream": "Events", "x-www-form-urlencoded": "Form", "octet-stream": "Binary", "*": "Binary",
}

// mediaWord returns the word for a media type in a Go name, such as the CSV in ListAsCSV.
func mediaWord(media string) string {
	first, _, _ := strings.Cut(media, ",")
	kind, subtype, _ := strings.Cut(mediatype.Base(first), "/")
	if kind == "multipart" {
		return "Multipart"
	}
	return cmp.Or(subtypeWords[subtype], strings.TrimPrefix(strings.TrimPrefix(subtype, "x-"), "vnd."))
}
