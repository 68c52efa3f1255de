// Package lower turns an OpenAPI document into the model of a client: it decides the Go type of
// each schema, and how each operation is sent. It may import the stages before it, and
// model, extension and pagerule.
package lower

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/extension"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/pagerule"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

type schema = openapi3.Schema

// lowerer holds the state of one call of [Client].
type lowerer struct {
	doc         *spec.Document
	lockedMedia map[string]model.Media // by operation key
	report      *diag.List
	client      *model.Client
	onlyServer  func() string // findOnlyServer, computed once

	// These cache the results of the methods that fill them.
	types          map[string]*typeEntry // by typeID
	defining       map[*schema][]*schema
	compositions   map[*schema]composition
	enums          map[*schema]enumValues
	canonicalTexts map[*schema]string

	// pending fills in the fields of declared types. Deferring that lets types refer to each other.
	pending []func()
	// afterPending holds the work that needs all components to be declared.
	afterPending     []func()
	combinationsLeft int             // how many more types may be made by combining schemas
	fieldCount       int             // of all objects so far
	rawPlaces        map[string]bool // the schemas that became raw JSON
	keyCounts        map[string]int  // how many symbols have each key

	components  map[string]*model.Decl // by name
	subtypes    map[*spec.Place][]*schema
	declSchemas map[*model.Decl][]*schema // the schemas that each type was made from
	operations  map[*spec.Place]*model.Operation
	schemes     map[string]*model.Credential // by name; nil if the scheme is not supported
	overrides   map[string]*typeOverride     // by place
	overridable map[string]bool              // the places that an override could name

	multipartBodies, patchBodies []*model.Field
	quotesEdmNumbers             bool // every int64 and decimal is sent as a string
}

// Client returns the model of a document, with symbols that have no names yet. The two maps come
// from the lock: an operation keeps its media types even if the spec has added better ones, and
// keeps its inferred paging rule for as long as that matches the spec.
func Client(doc *spec.Document, media map[string]model.Media, rules map[string]model.PagingText, report *diag.List) *model.Client {
	l := &lowerer{
		doc: doc, lockedMedia: media, report: report, client: &model.Client{}, combinationsLeft: 2000 + 2*doc.Size(),
		types: map[string]*typeEntry{}, defining: map[*schema][]*schema{}, compositions: map[*schema]composition{},
		enums: map[*schema]enumValues{}, canonicalTexts: map[*schema]string{},
		rawPlaces: map[string]bool{}, keyCounts: map[string]int{}, components: map[string]*model.Decl{},
		declSchemas: map[*model.Decl][]*schema{}, operations: map[*spec.Place]*model.Operation{},
	}
	l.client.Title, l.client.Doc = doc.Root.Get("info").Get("title").String(), doc.Root.Get("info").Get("description").String()
	l.readTypeOverrides()
	l.servers()
	l.recognizeOData()
	l.credentials()
	l.findSubtypes()
	ops := l.declareOperations()
	// A client for a selection of operations gets only the schemas that those operations use.
	if doc.Options.Include == nil && doc.Options.Exclude == nil {
		for _, named := range doc.Named {
			l.component(named)
		}
	}
	extended := make([]extension.Operation, len(ops))
	for i, op := range ops {
		extended[i] = extension.Operation{Operation: op.Operation, Node: op.at.Node, PathItem: op.at.Parent.Node}
		extended[i].OtherMedia = l.operation(op)
	}
	for i := 0; i < len(l.pending); i++ {
		l.pending[i]()
	}
	for _, finish := range l.afterPending {
		finish()
	}
	l.convertMultipartFiles()
	fillDiscriminators(l.client.Types)
	l.makePatchTypes()
	breakCycles(l.client.Types)
	l.declareProperties()
	for _, op := range ops {
		keyword := func(in model.InputPath, keyword string) string { return l.inputKeyword(op, in, keyword) }
		pagerule.Apply(op.Operation, op.at.Node, cmp.Or(rules[op.ID], rules[op.Key]), keyword, report)
		l.allowEnvelope(op)
		l.readEdmOperation(op)
	}
	extension.Reader{Report: report}.Apply(l.client, doc.Root, extended)
	if l.isPI() {
		l.addPIConventions()
	}
	l.reportUnusedOverrides()
	l.client.Raw = len(l.rawPlaces)
	l.client.Structured += len(l.rawPlaces)
	return l.client
}

// component lowers a named schema, and adds an alias if its type does not already have that name.
func (l *lowerer) component(named spec.Named) {
	v := l.lower(named.Place, named.Schema)
	if v.typ.Decl != nil && v.typ.Decl == l.components[named.Place.Name] {
		return
	}
	alias := l.declare(model.Alias, named.Place)
	alias.Target, alias.Doc, alias.Deprecated = v.typ, v.doc, v.deprecated
}

// declare adds a type that is named after its place.
func (l *lowerer) declare(form model.DeclForm, at *spec.Place) *model.Decl {
	d := &model.Decl{Form: form, Component: at.Parent == nil && at.Role == spec.RoleSchema}
	d.Symbol, d.Owner = l.symbolAt(at)
	if d.Component {
		d.Requested = at.Node.Get("x-go-name").String()
		if l.components[at.Name] == nil {
			l.components[at.Name] = d
		}
	}
	return l.add(d)
}

func (l *lowerer) add(d *model.Decl) *model.Decl {
	// Two parts of an allOf, or two files, can hold different schemas at one place.
	if l.keyCounts[d.Key]++; l.keyCounts[d.Key] > 1 {
		d.Key += " #" + strconv.Itoa(l.keyCounts[d.Key])
	}
	l.client.Types = append(l.client.Types, d)
	return d
}

func (l *lowerer) place(s *schema) *spec.Place { return l.doc.PlaceOf(s.Extensions) }

// rawKeyword returns a keyword of a schema as it is written in the file, or nil.
func (l *lowerer) rawKeyword(s *schema, keyword string) *tree.Node {
	if at := l.place(s); at != nil {
		return at.Node.Get(keyword)
	}
	return nil
}

// lastKeyword returns a keyword of the most derived schema that has it, or nil.
func (l *lowerer) lastKeyword(m *merged, keyword string) (n *tree.Node) {
	for _, s := range m.parts {
		n = cmp.Or(l.rawKeyword(s, keyword), n)
	}
	return n
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
