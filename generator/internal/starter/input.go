package starter

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/probe"
)

// An input is a way to collect records with one operation.
type input struct {
	Op     *model.Operation
	Record *model.Type
	// IsList is false if the whole result is one record.
	IsList bool
	// ListField, if set, is the field of an unpaged result that holds the records.
	ListField *model.Field
	// From and To are set if the operation takes a time range.
	From, To *model.Field
	// required are the parameters that the settings must supply.
	required []*model.Field
}

// noOperationError says why no operation suits an input.
func noOperationError(client *model.Client) error {
	gets := slices.DeleteFunc(slices.Clone(client.Operations), func(op *model.Operation) bool { return op.Method != http.MethodGet })
	reason := "it needs a GET that changes nothing, returns JSON, XML or text, and requires only simple parameters"
	if len(gets) == 0 {
		reason = "the client has no GET"
	} else if !slices.ContainsFunc(gets, func(op *model.Operation) bool { return op.Result != nil }) {
		reason = "no GET declares a response body, which an overlay can add"
	}
	return errors.New("no operation suits a connector's first input: " + reason + "; run init without --connector, and write the input yourself")
}

// chooseInput returns the input that is the most useful with the fewest settings.
func chooseInput(client *model.Client) (*input, error) {
	var inputs []*input
	for _, op := range client.Operations {
		if in := inputFor(op); in != nil {
			inputs = append(inputs, in)
		}
	}
	if inputs == nil {
		return nil, noOperationError(client)
	}
	return slices.MinFunc(inputs, func(a, b *input) int { return slices.Compare(a.drawbacks(), b.drawbacks()) }), nil
}

// drawbacks lists what speaks against an input, the weightiest first.
func (in *input) drawbacks() []int {
	count := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return []int{
		count(in.required != nil), count(in.Op.HealthCheck), count(!in.IsList), count(in.Op.Deprecated), count(in.MayMissPages()),
		count(in.From == nil), count(in.Op.Paging == nil), len(in.required), count(in.Record.Unwrapped().Struct() == nil),
		strings.Count(strings.Trim(in.Op.Path, "/"), "/"),
	}
}

// inputFor returns nil if the operation does not suit an input. An input calls it every minute, so a
// GET such as /logout does not.
func inputFor(op *model.Operation) *input {
	if op.Method != http.MethodGet || op.Server != "" || op.Result == nil || probe.SuggestsChange(op) != "" {
		return nil
	}
	in := &input{Op: op, Record: op.Result}
	switch {
	case op.Paging != nil:
		in.Record, in.IsList = op.Paging.Item, true
	case op.Result.Kind != model.Nullable && op.Result.Kind != model.Pointer && op.Result.Item() != nil:
		in.Record, in.IsList = op.Result.Item(), true
	default:
		if in.ListField = listField(op.Result); in.ListField != nil {
			in.Record, in.IsList = in.ListField.Type.Elem, true
		}
	}
	if t := in.Record.Unwrapped(); t.Kind == model.Stream || t == model.ReadCloser || t == model.Bytes || t.Is(model.Result) {
		return nil
	}
	in.From, in.To = timeRange(op)
	for _, f := range op.Params.Fields {
		switch {
		case !f.Required, f.Const != "", f == in.From, f == in.To, in.isPagePosition(f), in.isPageSize(f):
		case f.Input.In != model.InBody && isSimple(f.Type):
			in.required = append(in.required, f)
		default:
			return nil
		}
	}
	return in
}

// listField returns the list in an object that only wraps it. A user's list of roles is not one.
func listField(t *model.Type) *model.Field {
	if t.Kind != model.Pointer || !t.Is(model.Object) {
		return nil
	}
	fields := t.JSONFields()
	for _, f := range fields {
		isUsual := slices.Contains(strings.Fields("items data result results records value values entries rows"), strings.ToLower(f.WireName))
		if f.Type.Kind == model.Slice && f.Type != model.Bytes && (isUsual || len(fields) == 1) {
			return f
		}
	}
	return nil
}

var (
	startWords = strings.Fields("from start since after begin min gte ge gt")
	endWords   = strings.Fields("to end until till before max lte le lt")
)

// timeRange returns two time parameters whose names differ only in a word such as "from" and "to".
func timeRange(op *model.Operation) (from, to *model.Field) {
	without := func(words []string, f *model.Field) (rest string, found bool) {
		all := strings.Split(naming.FileWord(f.WireName), "-")
		i := slices.IndexFunc(all, func(word string) bool { return slices.Contains(words, word) })
		if i < 0 || f.Input.In == model.InBody || !f.Type.Equal(model.Time) && !f.Type.Equal(model.Time.In(model.Pointer)) {
			return "", false
		}
		return strings.Join(slices.Delete(all, i, i+1), "-"), true
	}
	for _, start := range op.Params.Fields {
		subject, isStart := without(startWords, start)
		for _, end := range op.Params.Fields {
			// A required range wins, because the settings could give it only fixed times.
			if rest, isEnd := without(endWords, end); isStart && isEnd && rest == subject && start != end && (from == nil || start.Required && !from.Required) {
				from, to = start, end
			}
		}
	}
	return from, to
}

// isPagePosition reports whether f is an offset or a page number, which the All method sets.
func (in *input) isPagePosition(f *model.Field) bool {
	return in.Op.Paging != nil && slices.Equal(in.Op.Paging.Counter(), model.InputPath{f})
}

func (in *input) isPageSize(f *model.Field) bool {
	return in.Op.Paging != nil && slices.Equal(in.Op.Paging.Limit, model.InputPath{f}) && isNumber(f.Type)
}

// MayMissPages reports whether the operation seems to be paged, but has no All method.
func (in *input) MayMissPages() bool { return in.Op.LooksPaged && in.Op.Paging == nil }

// MayBeNil reports whether a successful call can return a nil result.
func (in *input) MayBeNil() bool {
	kind := in.Op.Result.Kind
	return (kind == model.Pointer || kind == model.Map) && slices.ContainsFunc(in.Op.Responses, func(r model.Response) bool {
		return r.Success && (r.Media == "" || r.Nullable || r.Optional)
	})
}
