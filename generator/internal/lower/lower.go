// Package lower turns an OpenAPI document into the model of a client: it decides
// which Go type each schema is, and how each operation goes over the wire. With
// spec, it is the only package that imports kin-openapi.
package lower

import (
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

type schema = openapi3.Schema

type lowerer struct {
	doc  *spec.Document
	kept map[string]model.Media // by operation
	// keptRules are the paging rules that were inferred before, by operation key and ID.
	keptRules map[string]model.PagingText
	report    *diag.List
	client    *model.Client
	// onlyServer is findOnlyServer.
	onlyServer func() string

	types        map[string]*entry // by identity
	cores        map[*schema][]*schema
	compositions map[*schema]composition
	listings     map[*schema]listing
	texts        map[*schema]string
	subtypes     map[*spec.Place][]*schema
	// pending fills in declarations. Putting that off is what lets types form cycles.
	pending []func()
	// budget is how many more types may be made by combining schemas.
	budget int
	// members counts the fields of all objects.
	members int
	raw     map[string]bool // by the key of its place

	keys       map[string]int
	components map[string]*model.Decl // by name
	links      []func()               // run once all components are declared
	operations map[*spec.Place]*model.Operation
	// otherForms are the methods that ask for an operation's result in other media types.
	otherForms map[*model.Operation][]*model.Operation
	chosen     map[string]*chosenType // by place
	placeKeys  map[string]bool        // that a type could be chosen for
	schemes    map[string]*model.Credential
	multipart  []*model.Field

	origins map[*model.Decl][]*schema // the schemas that apply to a type's values
	patches []*model.Field            // the bodies that hold only what is set

	quotesEdmNumbers bool // every int64 and decimal travels as a string
}

// Client lowers a document. Its symbols have no names yet. An operation in kept
// stays with the media types that it had, whichever have been added since. One in
// keptRules stays with that paging rule while it fits.
func Client(doc *spec.Document, kept map[string]model.Media, keptRules map[string]model.PagingText, report *diag.List) *model.Client {
	l := &lowerer{
		doc: doc, kept: kept, keptRules: keptRules, report: report, client: &model.Client{},
		types: map[string]*entry{}, cores: map[*schema][]*schema{}, raw: map[string]bool{},
		compositions: map[*schema]composition{}, listings: map[*schema]listing{}, texts: map[*schema]string{},
		otherForms: map[*model.Operation][]*model.Operation{},
		origins:    map[*model.Decl][]*schema{},
		budget:     2000 + 2*doc.Size(),
		keys:       map[string]int{}, components: map[string]*model.Decl{}, operations: map[*spec.Place]*model.Operation{},
	}
	l.readChosenTypes()
	l.source()
	l.findSubtypes()
	ops := l.declareOperations()
	// A selection of operations gets only the schemas that it reaches.
	if doc.Options.Include == nil && doc.Options.Exclude == nil {
		for _, named := range doc.Named {
			l.component(named)
		}
	}
	for _, op := range ops {
		l.operation(op)
	}
	for i := 0; i < len(l.pending); i++ {
		l.pending[i]()
	}
	for _, link := range l.links {
		link()
	}
	l.settleBinaries()
	fillDiscriminators(l.client.Types)
	l.settlePatches()
	breakCycles(l.client.Types)
	for _, op := range ops {
		l.paging(op)
		l.allowEnvelope(op)
	}
	l.classify(ops)
	l.checkChosenTypes()
	l.client.Raw = len(l.raw)
	l.client.Structured += len(l.raw)
	return l.client
}

// component makes sure that a schema that the description names has that name in Go.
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
		d.Fixed = at.Node.Get("x-go-name").String()
		if l.components[at.Name] == nil {
			l.components[at.Name] = d
		}
	}
	return l.add(d)
}

func (l *lowerer) add(d *model.Decl) *model.Decl {
	// Two members of an allOf, or two files, can hold different schemas at one place.
	if l.keys[d.Key]++; l.keys[d.Key] > 1 {
		d.Key += " #" + strconv.Itoa(l.keys[d.Key])
	}
	l.client.Types = append(l.client.Types, d)
	return d
}

func (l *lowerer) place(s *schema) *spec.Place { return l.doc.PlaceOf(s.Extensions) }

// written returns a keyword of a schema as it stands in the file.
func (l *lowerer) written(s *schema, keyword string) *tree.Node {
	if at := l.place(s); at != nil {
		return at.Node.Get(keyword)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
