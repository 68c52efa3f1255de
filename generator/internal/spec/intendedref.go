package spec

import (
	"bytes"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// targetFinder finds what a broken reference was meant to point at. It accepts the
// same name in another letter case, section or depth, and only if one target fits. It never accepts
// a similar name, because Item2 is as close to Item as a typo is.
type targetFinder struct {
	*files
	// lines holds the text of the files that have an empty $ref.
	lines map[string][][]byte
	// indexes lists the components of each file by their normalized names.
	indexes map[*file]map[string][]candidate
	results map[intention]string
}

type intention struct {
	lookup
	as *object
}

// candidate is a component. Its kind is nil if it is outside any section.
type candidate struct {
	target
	kind *object
}

func newTargetFinder(f *files) *targetFinder {
	return &targetFinder{f, map[string][][]byte{}, map[*file]map[string][]candidate{}, map[intention]string{}}
}

// unquotedRef matches a reference that YAML reads as a comment.
var unquotedRef = regexp.MustCompile(`\$ref['"]?:\s+(#\S+)`)

// intendedRef returns the corrected text of a reference, or "" if its target is not clear. The text
// is relative to the main file, as every reference in an overlay is.
func (t *targetFinder) intendedRef(f fault) string {
	ref, as := f.node, f.as
	if as == mappingValue || as == defaultMapping {
		as = schemaObject
	}
	if ref.Is(tree.Null) {
		ref = t.commentedRef(ref)
	} else if t.referent(ref) != nil {
		return "" // it points at something, though of the wrong kind
	}
	if !ref.Is(tree.String) {
		return ""
	}
	key := intention{lookup{ref.Position().File, ref.Text}, as}
	result, ok := t.results[key]
	if !ok {
		if result = t.search(ref, as); result != "" && !t.referent(t.main.root.NewString(result)).Is(tree.Map) {
			result = ""
		}
		t.results[key] = result
	}
	return result
}

// commentedRef returns the text after an empty $ref, if that is a pointer without quotes, or nil.
func (t *targetFinder) commentedRef(empty *tree.Node) *tree.Node {
	at := empty.Position()
	if t.lines[at.File] == nil {
		text, _ := tree.ReadFile(at.File) // a remote file has no lines to look at
		t.lines[at.File] = bytes.Split(text, []byte("\n"))
	}
	if lines := t.lines[at.File]; at.Line <= len(lines) {
		if match := unquotedRef.FindSubmatch(lines[at.Line-1]); match != nil {
			return empty.NewString(string(match[1]))
		}
	}
	return nil
}

var specExtensions = []string{".yaml", ".yml", ".json"}

func (t *targetFinder) search(ref *tree.Node, as *object) string {
	from := t.loaded[ref.Position().File]
	in, pointer := t.intendedFile(from, strings.TrimSpace(ref.Text))
	if in == nil || in.ref == "" && in != t.main { // the latter is a schema with an $id, not a file
		return ""
	}
	if _, err := t.resolve(in, "#"+pointer); err == nil {
		return strings.TrimSuffix(in.ref+"#"+pointer, "#")
	}
	found := t.bestMatches(in, tokensOf(pointer), as, ref.Text)
	// Copies of one schema, as tools put in each $defs that needs it, count as one target.
	if len(found) == 0 || slices.ContainsFunc(found[1:], func(other target) bool { return other.node.JSON() != found[0].node.JSON() }) {
		return ""
	}
	var text strings.Builder
	text.WriteString(in.ref + "#")
	for _, token := range found[0].tokens {
		text.WriteString("/" + strings.ReplaceAll(jsonpointer.Escape(token), "%", "%25"))
	}
	return text.String()
}

// intendedFile returns the file that a reference means, or nil, and the pointer into that file.
func (t *targetFinder) intendedFile(from *file, ref string) (in *file, pointer string) {
	name, pointer, hasPointer := strings.Cut(ref, "#")
	if name == "" {
		return from, pointer
	}
	if in, err := t.locate(from, name); err == nil {
		return in, pointer
	}
	if similar := t.similarFile(from, name); similar != "" {
		in, _ = t.locate(from, similar) // it is nil after an error
		return in, pointer
	}
	if !hasPointer && !strings.Contains(name, ":") && !slices.Contains(specExtensions, strings.ToLower(path.Ext(name))) {
		return from, "/" + strings.TrimPrefix(name, "/") // the # is missing
	}
	return nil, ""
}

// tokensOf returns the decoded tokens of a JSON Pointer, without the empty ones.
func tokensOf(pointer string) (tokens []string) {
	for token := range strings.FieldsFuncSeq(pointer, func(r rune) bool { return r == '/' }) {
		if decoded, err := url.PathUnescape(token); err == nil {
			token = decoded
		}
		tokens = append(tokens, jsonpointer.Unescape(token))
	}
	return tokens
}

// similarFile returns the only relative path that differs from name just in letter case or in its
// extension, or "".
func (t *targetFinder) similarFile(from *file, name string) string {
	stem := func(name string) string {
		if extension := path.Ext(name); slices.Contains(specExtensions, strings.ToLower(extension)) {
			return strings.TrimSuffix(name, extension)
		}
		return name
	}
	base := filepath.Dir(from.root.Position().File)
	if from.remote != nil || strings.Contains(name, ":") || strings.HasPrefix(name, "/") ||
		!t.AllowOutsideRefs && !within(t.boundary(), filepath.Join(base, name)) {
		return ""
	}
	segments := strings.Split(name, "/")
	for i, segment := range segments {
		if segment == "." || segment == ".." {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(base, path.Join(segments[:i]...))) // then nothing is similar
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
			return entry.IsDir() == (i == len(segments)-1) || !strings.EqualFold(stem(entry.Name()), stem(segment))
		})
		if len(entries) != 1 {
			return ""
		}
		segments[i] = entries[0].Name()
	}
	return strings.Join(segments, "/")
}

// The ways in which a component can match a reference, from the best to the worst.
const (
	sameName = iota
	sameLetters
	otherKind
	matchLevels
)

// bestMatches returns the targets that match the tokens of a broken pointer equally well.
func (t *targetFinder) bestMatches(in *file, tokens []string, as *object, broken string) []target {
	var levels [matchLevels][]target
	consider := func(name string, rest []string) {
		for _, c := range t.index(in)[spelling.Normalize(name)] {
			found, exact := descend(c.target, rest), c.tokens[len(c.tokens)-1] == name
			switch {
			case !found.node.Is(tree.Map) || found.node.Get("$ref").String() == broken:
			case exact && (len(rest) > 0 || c.isKind(as)):
				levels[sameName] = append(levels[sameName], found)
			case len(rest) > 0 || c.isKind(as):
				levels[sameLetters] = append(levels[sameLetters], found)
			case exact && c.canStandFor(as, broken):
				levels[otherKind] = append(levels[otherKind], found)
			}
		}
	}
	// The name of the component follows the names of sections. The rest points inside the component.
	first := 0
	for first < len(tokens)-1 && first < 3 && namesSection(tokens[first]) {
		first++
	}
	if first < len(tokens) {
		consider(tokens[first], tokens[first+1:])
	}
	// Unless the pointer leads inside a component, its slashes may be part of a name, or add a level.
	if last := len(tokens) - 1; first < last && t.index(in)[spelling.Normalize(tokens[first])] == nil && isOnlyNames(tokens[first:]) {
		if consider(strings.Join(tokens[first:], "/"), nil); levels[sameName] == nil {
			consider(tokens[last], nil)
		}
	}
	for _, level := range levels {
		if level != nil {
			return level
		}
	}
	if found := descend(target{node: in.root}, tokens); len(tokens) > 0 && found.node.Is(tree.Map) && found.node.Get("$ref").String() != broken {
		return []target{found}
	}
	return nil
}

// isOnlyNames reports whether no token before the last is a keyword, as in Tag/properties/id.
func isOnlyNames(tokens []string) bool {
	return !slices.ContainsFunc(tokens[:len(tokens)-1], func(token string) bool {
		return schemaObject.keys[token] != nil || slices.Contains([]string{"paths", "content", "schema", "definitions", "$defs"}, token)
	})
}

// descend follows tokens from a target, and ignores letter case where only one key matches. The
// node of the result is nil if there is no such value.
func descend(from target, tokens []string) target {
	for _, token := range tokens {
		next := from.node.Get(token)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(from.node.Items) {
			next = from.node.Items[i]
		}
		if next == nil {
			keys := slices.DeleteFunc(from.node.Keys(), func(key string) bool { return !strings.EqualFold(key, token) })
			if len(keys) != 1 {
				return target{}
			}
			token, next = keys[0], from.node.Get(keys[0])
		}
		from = target{next, append(slices.Clip(from.tokens), token)}
	}
	return from
}

func (c candidate) isKind(as *object) bool {
	switch isParameter := c.node.Get("in").Scalar(); {
	case c.kind != nil:
		return c.kind == as
	case as == schemaObject:
		return !isParameter && slices.ContainsFunc([]string{"type", "properties", "allOf", "oneOf", "anyOf", "enum"}, func(key string) bool {
			return c.node.Get(key) != nil
		})
	default:
		return as == parameterObject && isParameter
	}
}

// canStandFor reports whether the normalizer can read the candidate as another kind of object: a
// schema as a JSON body, or a body as its schema. A body that uses the broken reference cannot be
// what that reference means.
func (c candidate) canStandFor(as *object, broken string) bool {
	isBody := func(kind *object) bool { return kind == responseObject || kind == bodyObject }
	if c.section() == "" {
		return false
	}
	return isBody(as) && c.kind == schemaObject ||
		as == schemaObject && isBody(c.kind) && schemaIn(c.node) != nil && !strings.Contains(c.node.JSON(), tree.Quote(broken))
}

// sectionKinds gives the kind of the components in each section.
var sectionKinds = map[string]*object{
	"schemas": schemaObject, "definitions": schemaObject, "$defs": schemaObject, "parameters": parameterObject,
	"responses": responseObject, "requestBodies": bodyObject, "headers": headerObject, "pathItems": pathObject,
	"securitySchemes": securitySchemeObject, "mediaTypes": mediaObject,
}

var sectionNames = strings.Fields("components schemas definitions $defs parameters responses requestBodies headers pathItems " +
	"securitySchemes mediaTypes")

// namesSection reports whether a token is the name of a section, perhaps misspelt.
func namesSection(token string) bool { return spelling.Closest(token, sectionNames, 2) != "" }

// index returns the components of a file, at any depth.
func (t *targetFinder) index(in *file) map[string][]candidate {
	if t.indexes[in] != nil {
		return t.indexes[in]
	}
	index := map[string][]candidate{}
	var walk func(n *tree.Node, tokens []string, kind *object)
	walk = func(n *tree.Node, tokens []string, kind *object) {
		for i, item := range n.Items {
			walk(item, append(tokens, strconv.Itoa(i)), nil)
		}
		// Any section can be at the top or under components, but only schemas are nested further down.
		atTop := len(tokens) == 0 || len(tokens) <= 2 && tokens[len(tokens)-1] == "components"
		for _, field := range n.Fields {
			child, at, childKind := field.Value, slices.Concat(tokens, []string{field.Key}), (*object)(nil)
			switch isSection := kind == nil && (atTop || field.Key == "definitions" || field.Key == "$defs"); {
			case child.Scalar() || kind == nil && (field.Key == "example" || field.Key == "examples"):
				continue
			case isSection && sectionKinds[field.Key] != nil && (atTop || tokens[len(tokens)-1] != "properties"):
				childKind = sectionKinds[field.Key]
			case isSection && field.Key == "schema" && len(tokens) > 0: // a misspelt components/schemas
				childKind = schemaObject
			case kind != nil || atTop:
				name := spelling.Normalize(field.Key)
				index[name] = append(index[name], candidate{target{child, slices.Clone(at)}, kind})
			}
			// A whole section may be in another file.
			if other := t.knownReferent(child.Get("$ref")); other != nil && atTop && (childKind != nil || field.Key == "components") {
				child = other
			}
			walk(child, at, childKind)
		}
	}
	walk(in.root, nil, nil)
	t.indexes[in] = index
	return index
}
