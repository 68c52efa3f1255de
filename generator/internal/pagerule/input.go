package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	// inputGroup matches the objects in a request that may hold the paging inputs.
	inputGroup = regexp.MustCompile(`pag(e|ing|inat)|cursor|option|param|request|query|search|criteria|` +
		`^(filters?|variables|input|range|meta|args)$`)
	// pagingPrefix matches the start of the name of a paging value, or of the object around it.
	pagingPrefix = regexp.MustCompile(`^(pagination|paginate|paging|pageable|pager)`)
)

func paramCandidates(op *model.Operation) []candidate {
	var candidates []candidate
	for _, f := range op.Params.Fields {
		v := candidate{fields: []*model.Field{f}, name: spelling.Fold(f.WireName)}
		switch f.Input.In {
		case model.InBody:
			v.name = "body"
		case model.InHeader:
			v.name = foldHeader(f.WireName)
		}
		if f.Input.In != model.InBody || f.Key == "body" {
			candidates = append(candidates, v)
		}
	}
	return candidates
}

// pagingInputs returns the inputs that may carry a position or a page size, with normalized names.
// For example, page[size], pagination.size and paging_size are all named "pagesize".
func pagingInputs(op *model.Operation) []candidate {
	params := slices.DeleteFunc(paramCandidates(op), func(v candidate) bool {
		return v.field().Input.In == model.InPath || v.field().Input.In == model.InCookie
	})
	// The runtime cannot set a field inside a union, as it cannot choose the variant.
	inputs := walk(params, func(v *candidate) bool {
		return v.field().Type.Is(model.Object) && (len(v.fields) == 1 || inputGroup.MatchString(v.name))
	})
	for i := range inputs {
		v := &inputs[i]
		if v.parent == "page" || pagingPrefix.MatchString(v.parent) {
			v.name = "page" + v.name
		} else if name, isServiceNow := strings.CutPrefix(v.name, "sysparm"); isServiceNow {
			v.name = name
		} else if strings.HasPrefix(v.name, "pag") {
			v.name = pagingPrefix.ReplaceAllString(v.name, "page")
		}
	}
	return slices.DeleteFunc(inputs, func(v candidate) bool { return v.field().ReadOnly })
}

// inputName returns the name of an input in sturdy.yaml. A parameter that has the same name as a
// query parameter gets its location as a prefix, as in header.page.
func (o *operation) inputName(in model.InputPath) string {
	names := (&candidate{fields: in}).path()
	isInQuery := func(f *model.Field) bool { return f.Input.In == model.InQuery && f.WireName == names[0] }
	switch at := in[0].Input.In; {
	case at == model.InBody:
		names[0] = "body"
	case at != model.InQuery && slices.ContainsFunc(o.Params.Fields, isInQuery):
		names[0] = string(at) + "." + names[0]
	}
	return strings.Join(names, ".")
}
