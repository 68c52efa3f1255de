package lower

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// operation is an operation of the document beside what it is lowered to.
type operation struct {
	*model.Operation
	declared *openapi3.Operation
	item     *openapi3.PathItem
	at       *spec.Place
}

var httpToken = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// declareOperations gives every operation its symbol before any is lowered, since
// one may refer to a schema that stands in another.
func (l *lowerer) declareOperations() []operation {
	var ops []operation
	ids := map[string]bool{}
	paths := l.doc.Paths.Map()
	for _, path := range sortedKeys(paths) {
		declared := paths[path].Operations()
		for _, method := range sortedKeys(declared) {
			op := operation{&model.Operation{Method: method}, declared[method], paths[path], l.doc.PlaceOf(declared[method].Extensions)}
			if !httpToken.MatchString(method) {
				l.report.Errorf(op.at.Position(), "%q cannot be an HTTP method", method)
			}
			id := op.declared.OperationID
			if id != "" && ids[id] {
				l.report.Warnf(op.at.Node.Get("operationId").Position(), "operationId %q is used twice; this method's name is lengthened to tell them apart", id)
			}
			ids[id], op.ID = true, id
			op.Symbol = model.Symbol{Key: op.at.Key(), Words: cmp.Or(id, pathWords(method, op.template())), Fixed: op.at.Node.Get("x-go-name").String()}
			if id != "" {
				op.Qualifier = strings.TrimPrefix(pathWords(method, op.template()), "get ")
			}
			l.operations[op.at] = op.Operation
			ops = append(ops, op)
		}
	}
	return ops
}

func (l *lowerer) operation(op operation) {
	op.Doc, op.Deprecated = op.declared.Summary, op.declared.Deprecated
	if description := op.declared.Description; strings.HasPrefix(description, strings.TrimRight(op.Doc, ". \n")) {
		op.Doc = cmp.Or(description, op.Doc)
	} else {
		op.Doc += "\n\n" + description
	}
	if len(op.declared.Tags) > 0 {
		op.Tag = op.declared.Tags[0]
	}
	if op.declared.Security != nil {
		op.Security = l.security(*op.declared.Security, op.at)
	}
	l.facts(op)
	l.ownServer(op)

	op.Params = l.declareFor(op.Operation, model.Params, "Params")
	l.parameters(op)
	l.body(op)
	l.client.Operations = append(l.client.Operations, op.Operation)
	l.responses(op)
}

// declareFor adds a struct that belongs to an operation.
func (l *lowerer) declareFor(op *model.Operation, form model.DeclForm, suffix string) *model.Decl {
	symbol := model.Symbol{Key: op.Key + " " + strings.ToLower(suffix), Base: &op.Symbol, Words: suffix}
	return l.add(&model.Decl{Symbol: symbol, Form: form, Owner: op})
}
