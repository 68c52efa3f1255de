package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

var (
	// inputGroup matches the objects in a request that may hold the paging inputs.
	inputGroup = regexp.MustCompile(`pag(e|ing|inat)|cursor|option|param|request|query|search|criteria|^(filters?|variables|input|range|meta|args)$`)
	// pagingPrefix opens the name of a paging input or signal, or of the object around them.
	pagingPrefix = regexp.MustCompile(`^(pagination|paginate|paging|pageable|pager)`)
)

func paramValues(op *model.Operation) []value {
	var values []value
	for _, f := range op.Params.Fields {
		v := value{fields: []*model.Field{f}, name: plain(f.Wire)}
		switch f.Input.In {
		case model.InBody:
			v.name = "body"
		case model.InHeader:
			v.name = plainHeader(f.Wire)
		}
		if f.Input.In != model.InBody || f.Key == "body" {
			values = append(values, v)
		}
	}
	return values
}

// pagingInputs returns the inputs that may carry a position or a page size. However an
// input is grouped, as page[size], pagination.size or paging_size, its name is pagesize.
func pagingInputs(op *model.Operation) []value {
	params := slices.DeleteFunc(paramValues(op), func(v value) bool {
		return v.field().Input.In == model.InPath || v.field().Input.In == model.InCookie
	})
	// The runtime cannot set a field inside a union, as it cannot choose the variant.
	inputs := walk(params, func(v *value) bool {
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
	return slices.DeleteFunc(inputs, func(v value) bool { return v.field().ReadOnly })
}

// Input finds an input by the name that sturdy.yaml has for it. If there is none, it
// returns the names that there are.
func (o *Operation) Input(name string) (in model.InputPath, known []string) {
	values := walk(paramValues(o.op), func(v *value) bool {
		return v.field().Type.Is(model.Object) && (len(v.fields) == 1 || strings.HasPrefix(name, o.inputName(v.fields)+"."))
	})
	for _, v := range values {
		if known = append(known, o.inputName(v.fields)); known[len(known)-1] == name {
			return v.fields, nil
		}
	}
	return nil, known
}

// inputName puts the location before the name of a parameter that shares it with one in the query.
func (o *Operation) inputName(in model.InputPath) string {
	names := (&value{fields: in}).path()
	switch at := in[0].Input.In; {
	case at == model.InBody:
		names[0] = "body"
	case at != model.InQuery && slices.ContainsFunc(o.op.Params.Fields, func(f *model.Field) bool { return f.Input.In == model.InQuery && f.Wire == names[0] }):
		names[0] = string(at) + "." + names[0]
	}
	return strings.Join(names, ".")
}
