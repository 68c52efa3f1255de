package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/pagerule"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// paging gives an operation the rule that the user declares, else the one in the lock,
// else an inferred one. It runs once all types are filled in.
func (l *lowerer) paging(op operation) {
	declared := op.at.Node.Get(factPaging)
	if declared.Is(tree.Bool) && !declared.True() {
		return
	}
	subject := pagerule.New(op.Operation, op.at.Node.Get("x-ms-pageable"), func(in model.InputPath, keyword string) string {
		return l.inputKeyword(op, in, keyword)
	})
	var p *model.Paging
	if declared != nil {
		p = pagingReader{l, op, subject, declared}.read()
	} else if p = l.keptPaging(op, subject); p == nil {
		p = subject.Infer()
	}
	if p == nil {
		op.LooksPaged = subject.LooksPaged()
		return
	}
	p.Inferred = declared == nil
	subject.Complete(p, declared)
	p.All = model.Symbol{Key: op.Key + " all", Base: &op.Symbol, Words: "All", Qualifier: "Items"}
	p.Pages = model.Symbol{Key: op.Key + " pages", Base: &op.Symbol, Words: "Pages", Qualifier: "Iterator"}
	op.Paging = p
}

// keptPaging reads the lock's rule as if it were declared, and returns nil if it no longer
// fits. A signal that the spec has lost does not cost the rule.
func (l *lowerer) keptPaging(op operation, subject *pagerule.Operation) *model.Paging {
	kept := cmp.Or(l.keptRules[op.ID], l.keptRules[op.Key])
	if kept.Core == "" {
		return nil
	}
	for _, text := range []model.PagingText{kept, {Core: kept.Core}} {
		quiet := *l
		quiet.report = &diag.List{}
		if n := tree.Parse("lock", []byte("paging: "+text.String()), quiet.report).Get("paging"); n != nil {
			if p := (pagingReader{&quiet, op, subject, n}).read(); !quiet.report.Failed() {
				return p
			}
		}
	}
	return nil
}

// inputKeyword returns what the schema of an input says under a keyword, or "".
func (l *lowerer) inputKeyword(op operation, in model.InputPath, keyword string) string {
	var schemas []*schema
	if in[0].Input.In == model.InBody {
		if media := op.declared.RequestBody.Value.Content[op.Media.Body]; media != nil && media.Schema != nil {
			schemas = []*schema{media.Schema.Value}
		}
	}
	for _, ref := range slices.Concat(op.declared.Parameters, op.item.Parameters) {
		if p := ref.Value; schemas == nil && p.Name == in[0].Wire && p.In == string(in[0].Input.In) && p.Schema != nil {
			schemas = []*schema{p.Schema.Value}
		}
	}
	for _, f := range in[1:] {
		schemas = l.merge(schemas...).properties()[f.Wire]
	}
	for _, s := range slices.Backward(l.merge(schemas...).parts) {
		if n := l.written(s, keyword); n != nil {
			return n.String()
		}
	}
	return ""
}
