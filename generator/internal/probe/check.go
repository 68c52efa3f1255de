package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/relax"
	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/dynamic"
)

// A checker runs responses through the client's runtime. The runtime's transport is the checker
// itself, which returns the response that is being checked, so nothing is sent anywhere.
type checker struct {
	*Probe
	conn       *source.Conn
	options    wire.Options // for the items of streams
	types      responseTypes
	operations map[*model.Operation]*source.Operation // like types, they are built from the model
	current    *response
}

// A problem is a reason for which the client cannot read a response.
type problem struct {
	*response
	target *relax.Target // nil if no entry for relax could help
	wire.Mismatch
	// value is the JSON that the target refused. It is "" if the value is missing, or is not JSON.
	value string
	// absent says that the target has no value: it is missing, null, or an empty body.
	absent bool
}

func (p *Probe) newChecker() (*checker, error) {
	c, cfg, api := &checker{Probe: p}, p.config, apiOf(p.client)
	// Only the settings that affect decoding stay. The others could make a recorded 429 or 500 wait.
	cfg.BaseURL, cfg.Settings = "http://probe.invalid", resilience.Settings{
		MaxResponseBytes: cfg.MaxResponseBytes, MaxStreamItemBytes: cfg.MaxStreamItemBytes, MaxJSONDepth: cfg.MaxJSONDepth,
		OptionalFields: cfg.OptionalFields, KeepCookies: new(false), RequestsPerSecond: new(0.0),
		MaxRetries: new(0), MaxPauseMs: new(0), MaxRedirects: new(0), BackoffBaseMs: new(0), BackoffMaxMs: new(0),
		CircuitBreakerEnabled: new(false),
	}
	api.Inspect = true
	var err error
	c.conn, err = source.Connect(api, cfg, []source.Option{source.WithTransport(c), source.WithLogger(slog.New(slog.DiscardHandler))})
	if err == nil {
		c.options = c.conn.WireOptions()
	}
	return c, err
}

// RoundTrip implements http.RoundTripper.
func (c *checker) RoundTrip(req *http.Request) (*http.Response, error) {
	r := c.current
	header := r.header.Clone()
	if header == nil {
		header = http.Header{}
	}
	return &http.Response{
		StatusCode: r.status, Header: header, Request: req, ContentLength: int64(len(r.body)), Body: io.NopCloser(bytes.NewReader(r.body)),
	}, nil
}

// declaredFor returns the declaration by which the runtime reads a status, or nil.
func declaredFor(op *model.Operation, o *source.Operation, status int) *model.Response {
	declared := o.ReadAs(status)
	for i := range o.Responses {
		if declared == &o.Responses[i] {
			return &op.Responses[i]
		}
	}
	return nil
}

// check returns what keeps the client from reading a response. It passes each value that the client
// does read to decoded, which may be nil.
func (c *checker) check(ctx context.Context, r *response, decoded func(any)) (problems []problem) {
	c.current = r
	o := c.operations[r.op]
	if o == nil {
		o = operationOf(r.op)
		o.Path, o.Root, o.Server, o.HealthCheck = "/", "", "", false
		c.operations[r.op] = o
	}
	declared := declaredFor(r.op, o, r.status)
	var target *relax.Target
	if declared != nil {
		target = c.targets.ForResponse(r.op, declared)
	}
	finish := func(value any, err error) {
		if err == nil && value != nil && decoded != nil {
			decoded(value)
		}
		problems = append(problems, c.problemsIn(r, target, err)...)
	}
	if r.op.Result != nil && r.op.Result.Kind == model.Stream && r.status/100 == 2 {
		c.checkStream(ctx, o, finish)
		return problems
	}
	result := c.newResult(r.op, o, r.status)
	err := c.conn.Run(ctx, o, &struct{}{}, result)
	if download, ok := result.(*io.ReadCloser); ok && *download != nil {
		(*download).Close()
	}
	failure, _ := errors.AsType[*source.Error](err)
	switch {
	case err == nil && target != nil && c.isInEnvelope(r, target.Type()):
		problems = []problem{{response: r, target: target, value: string(r.body), Mismatch: wire.Mismatch{Path: "$", Err: dynamic.ErrUnrelated}}}
	case err == nil || r.status/100 == 2:
		finish(result, err)
	case declared != nil && declared.Body != nil && len(failure.Body) > 0:
		body := c.types.of(declared.Body).New()
		if err := failure.DecodeBody(body); err == nil || mediatype.IsJSON(r.header.Get("Content-Type")) || !isSyntaxError(err) {
			finish(body, err) // a proxy's error page is no mistake of the spec
		}
	}
	return problems
}

// isInEnvelope recognises {"data": {...}} for an object without required fields. That decodes
// without an error, but leaves every field unset.
func (c *checker) isInEnvelope(r *response, t *model.Type) bool {
	if !t.Is(model.Object) || slices.ContainsFunc(t.JSONFields(), func(f *model.Field) bool { return f.Required }) {
		return false
	}
	body, _ := wire.ParseValue(string(r.body)) // anything else has no fields
	fields, _ := body.AsObject()
	return fields["d"].IsZero() && countDeclared(t, fields) == 0 && slices.ContainsFunc(elements([]wire.Value{body}), func(v wire.Value) bool {
		inner, _ := v.AsObject()
		return v.Kind() == wire.KindObject && 2*countDeclared(t, inner) > len(inner)
	})
}

// newResult returns a pointer to what the client decodes a success into, or nil if there is no result.
func (c *checker) newResult(op *model.Operation, o *source.Operation, status int) any {
	t := op.Result
	if status/100 != 2 {
		status = http.StatusOK // if a rule makes it a success
	}
	if t.Is(model.Result) { // each status has a field, and any of them may have no content
		t = nil
		if declared := declaredFor(op, o, status); declared != nil && declared.Field != nil {
			t = declared.Field.Type
		}
		for i := range o.Responses {
			o.Responses[i].Optional = true
		}
	}
	switch {
	case t == nil:
		return nil
	case t == model.ReadCloser, t.Kind == model.Stream:
		return new(io.ReadCloser)
	}
	return c.types.of(t).New()
}

func (c *checker) checkStream(ctx context.Context, o *source.Operation, finish func(any, error)) {
	item := c.current.op.Result.Elem
	check := func(data wire.Value, err error) {
		var value any
		if err == nil {
			value = c.types.of(item).New()
			err = c.options.Unmarshal([]byte(data.String()), value)
		}
		finish(value, err)
	}
	switch {
	case item.Kind != model.Event:
		for data, err := range source.Lines(ctx, c.conn, (*source.Op[any, iter.Seq2[wire.Value, error]])(o), any(&struct{}{}), nil) {
			check(data, err)
		}
	case item.Elem != model.String:
		item = item.Elem
		for event, err := range source.Events(ctx, c.conn, (*source.Op[any, iter.Seq2[wire.Event[wire.Value], error]])(o), any(&struct{}{}), nil) {
			check(event.Data, err)
		}
	}
}

// problemsIn takes the target for the body as a whole.
func (c *checker) problemsIn(r *response, body *relax.Target, err error) (problems []problem) {
	decoding, undecodable := errors.AsType[*wire.DecodeError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, source.ErrNoResult):
		return []problem{{response: r, target: body, absent: true, Mismatch: wire.Mismatch{Path: "$", Err: errNoResult}}}
	case !undecodable:
		if failure, ok := errors.AsType[*source.Error](err); ok && failure.Err != nil {
			err = failure.Err
		}
		return []problem{{response: r, Mismatch: wire.Mismatch{Err: err}}}
	}
	for _, m := range decoding.Mismatches {
		p := problem{response: r, target: body, Mismatch: m, value: dynamic.ValueOf(m)}
		if m.Field != "" {
			p.target = c.targets.Find(m.Field)
		}
		if p.absent = errors.Is(m.Err, dynamic.ErrMissing) || p.value == "null"; p.value == "" && !p.absent || errors.Is(m.Err, dynamic.ErrUnicode) {
			p.target = nil
		}
		problems = append(problems, p)
	}
	return problems
}

var errNoResult = errors.New("the response is null or empty")

func isSyntaxError(err error) bool {
	decoding, ok := errors.AsType[*wire.DecodeError](err)
	return !ok || decoding.Mismatches[0].Field == "" && dynamic.ValueOf(decoding.Mismatches[0]) == ""
}

// noteUndeclared reports what the readable responses hold beyond the spec.
func (c *checker) noteUndeclared(ctx context.Context) {
	const shown = 20
	keys := map[string]map[string]bool{}
	for _, r := range c.responses {
		c.check(ctx, r, func(value any) {
			dynamic.Undeclared(value, func(typeName, key string) {
				if keys[typeName] == nil {
					keys[typeName] = map[string]bool{}
				}
				keys[typeName][key] = true
			})
		})
		if !declaresStatus(r.op, r.status) && (c.live == nil || r.status/100 == 2) {
			note(&c.report.Undeclared, r.op.Name, "the status %d", r.status)
		}
	}
	for typeName, set := range keys {
		names := slices.Sorted(maps.Keys(set))
		list := "field " + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.60q", names[:min(len(names), shown)]), "[]"), `" "`, `", "`)
		if len(names) > 1 {
			list = strings.Replace(list, "field", "fields", 1)
		}
		if len(names) > shown {
			list += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		if set[""] {
			note(&c.report.Undeclared, typeName, "a value that matches no variant, kept in Unknown")
		} else {
			note(&c.report.Undeclared, typeName, "the %s, kept in Extra", list)
		}
	}
}

func declaresStatus(op *model.Operation, status int) bool {
	code := strconv.Itoa(status)
	return slices.ContainsFunc(op.Statuses, func(s string) bool {
		return s == code || strings.EqualFold(s, code[:1]+"XX") || s == "default" && (status/100 != 2 || len(op.Statuses) == 1)
	})
}
