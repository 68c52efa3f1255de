package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// operation pairs an operation of the model with its declaration in the spec.
type operation struct {
	*model.Operation
	declared *openapi3.Operation
	item     *openapi3.PathItem
	at       *spec.Place
}

// declareOperations gives every operation its symbol before any is lowered, because an operation
// may refer to a schema that is written inside another operation.
func (l *lowerer) declareOperations() []operation {
	var ops []operation
	ids := map[string]bool{}
	paths := l.doc.Paths.Map()
	for _, path := range sortedKeys(paths) {
		declared := paths[path].Operations()
		for _, method := range sortedKeys(declared) {
			op := operation{&model.Operation{Method: method}, declared[method], paths[path], l.doc.PlaceOf(declared[method].Extensions)}
			if !httpguts.ValidHeaderFieldName(method) { // methods and header names are both tokens
				l.report.Errorf(op.at.Position(), "%q cannot be an HTTP method", method)
			}
			id := op.declared.OperationID
			if id != "" && ids[id] {
				l.report.Warnf(op.at.Node.Get("operationId").Position(),
					"operationId %q is used twice; this method gets a longer name", id)
			}
			ids[id], op.ID = true, id
			words := pathWords(method, op.pathTemplate())
			op.Symbol = model.Symbol{Key: op.at.Key(), Words: cmp.Or(id, words), Requested: op.at.Node.Get("x-go-name").String()}
			if id != "" {
				op.Qualifier = strings.TrimPrefix(words, "get ")
			}
			l.operations[op.at] = op.Operation
			ops = append(ops, op)
		}
	}
	return ops
}

// operation adds an operation to the client, and returns its methods for other media types.
func (l *lowerer) operation(op operation) []*model.Operation {
	op.Doc, op.Deprecated = op.declared.Summary, op.declared.Deprecated
	if description := op.declared.Description; strings.HasPrefix(description, strings.TrimRight(op.Doc, ". \n")) {
		op.Doc = cmp.Or(description, op.Doc)
	} else {
		op.Doc += "\n\n" + description
	}
	if len(op.declared.Tags) > 0 {
		op.Tag = op.declared.Tags[0]
	}
	requirements := l.doc.Security
	if op.declared.Security != nil {
		requirements = *op.declared.Security
		op.Security = l.security(requirements, op.at)
	}
	op.Anonymous = slices.ContainsFunc(requirements, func(r openapi3.SecurityRequirement) bool { return len(r) == 0 })
	l.operationServer(op)

	op.Params = l.declareFor(op.Operation, model.Params, "Params")
	l.parameters(op)
	l.body(op)
	l.client.Operations = append(l.client.Operations, op.Operation)
	return l.responses(op)
}

// declareFor adds a struct that belongs to an operation.
func (l *lowerer) declareFor(op *model.Operation, form model.DeclForm, suffix string) *model.Decl {
	symbol := model.Symbol{Key: op.Key + " " + strings.ToLower(suffix), Base: &op.Symbol, Words: suffix}
	return l.add(&model.Decl{Symbol: symbol, Form: form, Owner: op})
}
