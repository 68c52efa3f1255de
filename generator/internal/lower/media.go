package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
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

// preference orders formats by how much of a body's structure they keep.
var preference = []model.Format{model.JSON, model.Form, model.Multipart, model.XML, model.Lines, model.Events, model.Text, model.Binary}

// contents returns the media types worth telling apart, the chosen or else the
// preferred one first.
// Those that only spell the same schema another way are left out.
func (l *lowerer) contents(owner *spec.Place, declared openapi3.Content, sending bool, chosen string) []content {
	var all []content
	names := sortedKeys(declared)
	// A key that is no media type is a slip, and counts only for want of a real one.
	if isMedia := func(name string) bool { return strings.Contains(name, "/") }; slices.ContainsFunc(names, isMedia) {
		names = slices.DeleteFunc(names, func(name string) bool { return !isMedia(name) })
	}
	for _, name := range names {
		all = append(all, l.content(owner.Child(spec.RoleMedia, name), declared[name], sending))
	}
	rank := func(c content) []int {
		base := baseType(c.at.Name)
		return []int{
			boolRank(c.at.Name != chosen),
			boolRank(c.schemas == nil && c.format != model.Binary && c.format != model.Text),
			slices.Index(preference, c.format),
			boolRank(base != "application/json"), boolRank(!isJSON(base)), boolRank(strings.Contains(base, "*")), len(c.media),
		}
	}
	slices.SortStableFunc(all, func(a, b content) int { return slices.Compare(rank(a), rank(b)) })

	var kept []content
	for _, c := range all {
		if !slices.ContainsFunc(kept, func(k content) bool { return l.respells(c, k) }) {
			kept = append(kept, c)
			continue
		}
		// A download in one of several formats is asked for in all of them.
		if i := slices.IndexFunc(kept, func(k content) bool { return k.format == model.Binary }); i >= 0 && c.format == model.Binary && !sending && l.sameSchema(c, kept[i]) {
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

// respells reports whether c offers nothing that the preferred content k lacks.
func (l *lowerer) respells(c, k content) bool {
	switch {
	case c.media == k.media: // a range, sent as the type that has its own schema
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
	return l.alike(a.schemas[0], b.schemas[0])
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
	base := baseType(c.media)
	wildcard := base == "*/*" || base == "application/*" || !strings.Contains(base, "/")

	switch {
	case base == "text/event-stream" && !sending:
		c.format = model.Events
	case m.isBinary():
		c.format = model.Binary
	case slices.Contains(linesTypes, base), declared.ItemSchema != nil && isJSON(base):
		c.format = model.Lines
		if items := m.items(); items != nil && declared.ItemSchema == nil {
			c.schemas = items
		} else if declared.ItemSchema == nil && !structured {
			c.schemas = nil // "a string" describes the whole stream
		}
	case isJSON(base), structured && (wildcard || base == "text/plain"):
		c.format = model.JSON
	case base == "application/x-www-form-urlencoded" && (structured || len(types) == 0) && !slices.Contains(types, "array"):
		c.format = model.Form
	case strings.HasPrefix(base, "multipart/") && sending && structured && !slices.Contains(types, "array"):
		c.format = model.Multipart
	case isXML(base) && (m.has(hasProperties) || m.has(hasItems)):
		c.format = model.XML
	case base == "text/plain", !structured && len(types) > 0 && m.format != "byte" && (wildcard || isXML(base) || base == "text/html" || base == "application/x-www-form-urlencoded"):
		c.format = model.Text
	default:
		c.format = model.Binary
	}
	if sending && (wildcard || strings.Contains(base, "*")) {
		c.media = map[model.Format]string{model.JSON: "application/json", model.Text: "text/plain", model.XML: "application/xml", model.Multipart: "multipart/form-data"}[c.format]
		c.media = cmp.Or(c.media, "application/octet-stream")
	} else if !strings.Contains(base, "/") {
		c.media = "*/*"
	}
	return c
}

func baseType(media string) string {
	base, _, _ := strings.Cut(media, ";")
	return strings.ToLower(strings.TrimSpace(base))
}

func isJSON(base string) bool {
	return strings.HasSuffix(base, "/json") || strings.HasSuffix(base, "+json") || strings.HasSuffix(base, "/x-json") || strings.Contains(base, "/x-amz-json")
}

func isXML(base string) bool {
	return strings.HasSuffix(base, "/xml") || strings.HasSuffix(base, "+xml")
}

// mediaWord is what a media type is called in a Go name.
func mediaWord(media string) string {
	first, _, _ := strings.Cut(media, ",")
	kind, sub, _ := strings.Cut(baseType(first), "/")
	switch {
	case sub == "plain":
		return "Text"
	case sub == "event-stream":
		return "Events"
	case sub == "x-www-form-urlencoded":
		return "Form"
	case kind == "multipart":
		return "Multipart"
	case sub == "octet-stream" || sub == "*":
		return "Binary"
	}
	return strings.TrimPrefix(strings.TrimPrefix(sub, "x-"), "vnd.")
}
