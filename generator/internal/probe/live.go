package probe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// LiveOptions say how to call a server.
type LiveOptions struct {
	// Params are values for inputs, by "name" or by "Operation.name". A request body is "body".
	Params map[string]wire.Value
	// Operations name those that may be called even though they are not a GET or a HEAD.
	Operations []string
	// Skip names operations not to call.
	Skip []string
	// Getenv gives the credentials.
	Getenv func(string) string
}

// A caller makes the calls of a live probe.
type caller struct {
	*Probe
	conn   *source.Conn
	values *valueSource
	lists  []*visit // of paged operations, whose pages are still to be read
}

// A visit is the calls to one operation. Visits run concurrently, and are merged in order.
type visit struct {
	op *model.Operation
	mu sync.Mutex
	// responses are all that arrived, and successes those to calls with plain inputs.
	responses []*response
	successes []success
	failure   error  // of the last call that failed
	guessed   bool   // whether that call used guessed values
	fullest   inputs // those that gave the longest response
}

// A success is a response together with the inputs that led to it.
type success struct {
	inputs inputs
	*response
}

type visitKey struct{}

// CallServer calls each GET and HEAD operation for which it can find the required inputs.
func (p *Probe) CallServer(ctx context.Context, o LiveOptions) error {
	pending, err := p.callable(o)
	if err != nil {
		return err
	}
	options, err := credentialsFrom(o.Getenv, p.client)
	if err != nil {
		return err
	}
	cfg := p.config
	cfg.ReadAheadPages, cfg.Record = new(0), resilience.RecordSettings{} // a running connector may own that file
	// An operation that hangs must not hold the report up for the usual 10 minutes and three retries.
	cfg.Settings = cfg.Or(resilience.Settings{AttemptTimeoutMs: new(30_000), MaxRetries: new(1)})
	options = append(options, source.Hook{Response: keepResponse}, source.WithLogger(slog.New(slog.DiscardHandler)))
	conn, err := source.Connect(apiOf(p.client), cfg, options)
	if err != nil {
		return err
	}
	c := &caller{Probe: p, conn: conn, values: &valueSource{given: o.Params}}
	p.live = c
	// A path with more placeholders waits for the responses of shorter ones, which hold its IDs. An
	// operation that still lacks a value is tried again after all the others.
	for depth, progress := 0, true; len(pending) > 0 && (progress || depth <= maxPlaceholders(pending)); depth++ {
		before := len(pending)
		if pending, err = c.visitAll(ctx, pending, depth); err != nil {
			conn.Close()
			return err
		}
		progress = len(pending) < before
	}
	needing := map[string][]string{}
	for _, op := range pending {
		_, lacking := c.values.inputsFor(op)
		needing[lacking] = append(needing[lacking], op.Name)
	}
	for name, ops := range needing {
		note(&p.report.Unchecked, firstFew(ops), "there is no value for %s; give one with --param '%[1]s=VALUE', or in sturdy.yaml", name)
	}
	return nil
}

func maxPlaceholders(ops []*model.Operation) (most int) {
	for _, op := range ops {
		most = max(most, len(placeholder.FindAllString(op.Path, -1)))
	}
	return most
}

// callable returns the operations that may be called, and checks the names in the options.
func (p *Probe) callable(o LiveOptions) (ops []*model.Operation, err error) {
	var names, inputNames []string
	writes := 0
	for _, op := range p.client.Operations {
		names = append(names, namesOf(op)...)
		for _, f := range op.Params.Fields {
			inputNames = append(inputNames, keysOf(op, f)...)
		}
		isIn := func(list []string) bool {
			return slices.ContainsFunc(namesOf(op), func(name string) bool { return slices.Contains(list, name) })
		}
		switch word := SuggestsChange(op); {
		case isIn(o.Skip):
			note(&p.report.Unchecked, op.Name, "it is skipped")
		case isIn(o.Operations):
			ops = append(ops, op)
		case op.Method != http.MethodGet && op.Method != http.MethodHead:
			writes++
		case word != "":
			note(&p.report.Unchecked, op.Name, "the word %q suggests that it changes something; name it with --operation to call it", word)
		default:
			ops = append(ops, op)
		}
	}
	for _, name := range slices.Concat(o.Operations, o.Skip) {
		if !slices.Contains(names, name) {
			err = errors.Join(err, fmt.Errorf("there is no operation %q%s", name, spelling.Suggest(name, names)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Params)) {
		if !slices.Contains(inputNames, name) {
			err = errors.Join(err, fmt.Errorf("no operation has the parameter %q%s", name, spelling.Suggest(name, inputNames)))
		}
	}
	if writes > 0 {
		note(&p.report.Unchecked, p.client.Package, "operations that are not a GET or a HEAD: %d; name one with --operation to call it", writes)
	}
	return ops, err
}

// namesOf returns what a user may call an operation.
func namesOf(op *model.Operation) []string {
	return slices.DeleteFunc([]string{op.Name, op.ID, op.Key}, func(name string) bool { return name == "" })
}

// visitAll visits the operations with at most depth placeholders, and returns those that are left.
func (c *caller) visitAll(ctx context.Context, ops []*model.Operation, depth int) (left []*model.Operation, err error) {
	var visits []*visit
	var group errgroup.Group
	group.SetLimit(c.conn.Source().Snapshot().Cap)
	for _, op := range ops {
		choices, lacking := c.values.inputsFor(op)
		if lacking != "" || maxPlaceholders([]*model.Operation{op}) > depth {
			left = append(left, op)
			continue
		}
		v := &visit{op: op}
		visits = append(visits, v)
		group.Go(func() error {
			c.visit(context.WithValue(ctx, visitKey{}, v), v, choices)
			return ctx.Err()
		})
	}
	err = group.Wait()
	for _, v := range visits {
		c.merge(v)
	}
	// Without a single success, the fault is more likely the address or the credentials than the spec.
	if !c.values.hasSuccesses() && len(visits) > 0 && cannotConnect(visits[0].failure) {
		err = cmp.Or(err, visits[0].failure)
	}
	return left, err
}

func cannotConnect(err error) bool {
	return errors.Is(err, source.ErrConnection) || errors.Is(err, source.ErrRejected) || errors.Is(err, source.ErrCircuitOpen)
}

// onlyReads reports whether an operation may be called several times, and with guessed inputs.
// A POST that is marked idempotent may still be a write, so only a paged one counts.
func onlyReads(op *model.Operation) bool {
	isRead := op.Method == http.MethodGet || op.Method == http.MethodHead || op.Method == "QUERY"
	return isRead && SuggestsChange(op) == "" || op.Paging != nil
}

func (c *caller) visit(ctx context.Context, v *visit, choices []inputs) {
	for _, in := range choices {
		if r, err := c.call(ctx, v, in); r != nil && r.status/100 == 2 {
			v.successes = append(v.successes, success{in, r})
		} else {
			v.failure, v.guessed = err, in.guessed
		}
	}
	if len(v.successes) > 0 && onlyReads(v.op) {
		best := slices.MaxFunc(v.successes, func(a, b success) int { return cmp.Compare(len(a.body), len(b.body)) })
		c.askForEmptyResult(ctx, v, best)
		v.fullest = best.inputs
	}
}

// keepResponse is the hook that receives the response of each call.
func keepResponse(ctx context.Context, r *http.Response, body []byte) {
	v, ok := ctx.Value(visitKey{}).(*visit)
	if !ok || r.StatusCode/100 == 3 {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.responses = append(v.responses, &response{op: v.op, status: r.StatusCode, header: r.Header, body: bytes.Clone(body)})
}

// call makes one call. It returns the response, if one arrived whole, and the call's error.
func (c *caller) call(ctx context.Context, v *visit, in inputs) (*response, error) {
	params, err := in.params(v.op)
	if err != nil {
		return nil, err
	}
	o, before := operationOf(v.op), len(v.responses)
	var result any = new(wire.Value)
	isStream := func(r source.Response) bool { return r.Media != "" && r.Format >= wire.FormatBinary }
	if slices.ContainsFunc(o.Responses, isStream) {
		result = new(io.ReadCloser)
		for i := range o.Responses {
			if r := &o.Responses[i]; r.Media != "" {
				r.Format = wire.FormatBinary
			}
		}
	}
	err = c.conn.Run(ctx, o, params, result)
	if len(v.responses) == before {
		return nil, err
	}
	r := v.responses[len(v.responses)-1]
	if stream, ok := result.(*io.ReadCloser); ok && *stream != nil {
		r.body = readStart(*stream, v.op)
	} else if errors.Is(err, source.ErrConnection) || errors.Is(err, source.ErrTimeout) || errors.Is(err, source.ErrTooLarge) {
		v.responses = v.responses[:before]
		return nil, err
	}
	return r, err
}

// readStart reads a stream for a moment, since it may be endless, and returns the whole items.
func readStart(stream io.ReadCloser, op *model.Operation) []byte {
	const maxBytes, maxTime = 1 << 20, 2 * time.Second
	defer stream.Close()
	defer time.AfterFunc(maxTime, func() { stream.Close() }).Stop()
	body, err := io.ReadAll(io.LimitReader(stream, maxBytes))
	if op.Result.Kind != model.Stream || err == nil && len(body) < maxBytes {
		return body
	}
	end := []byte("\n")
	if body = bytes.ReplaceAll(body, []byte("\r\n"), end); op.Result.Elem.Kind == model.Event {
		end = []byte("\n\n")
	}
	if i := bytes.LastIndex(body, end); i >= 0 {
		return body[:i+len(end)]
	}
	return nil
}

// merge adds what a visit found to the probe.
func (c *caller) merge(v *visit) {
	c.responses = append(c.responses, v.responses...)
	for _, s := range v.successes {
		c.values.learn(v.op, s)
	}
	if len(v.successes) > 0 && v.op.Paging != nil {
		c.lists = append(c.lists, v)
	} else if len(v.successes) > 0 && v.op.LooksPaged {
		note(&c.report.Paging, v.op.Name, "it looks paged, but has no paging rule and so no All method")
	}
	if len(v.successes) > 0 || v.failure == nil {
		return
	}
	status := 0
	if failure, ok := errors.AsType[*source.Error](v.failure); ok {
		status = failure.StatusCode
	}
	// The server lacks the operation, breaks, or cannot be used as configured. Any other error may only
	// mean that the request needs more inputs, or the account more rights.
	isAbsent := slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone}, status) && !declaresStatus(v.op, status)
	isBroken := status >= http.StatusInternalServerError || status == http.StatusUnauthorized || errors.Is(v.failure, source.ErrRedirect) ||
		errors.Is(v.failure, source.ErrTimeout) || errors.Is(v.failure, source.ErrTooLarge) || cannotConnect(v.failure)
	if !v.guessed && (isAbsent || isBroken) || errors.Is(v.failure, source.ErrRejected) {
		c.fail(v.op, c.describe(v.op, v.failure)+"; if you do not use it, leave it out with --skip")
	} else {
		note(&c.report.Unchecked, v.op.Name, "%s", c.describe(v.op, v.failure))
	}
}

// describe returns the start of a call's error, without the operation's name.
func (c *caller) describe(op *model.Operation, err error) string {
	return fmt.Sprintf("%.400s", strings.TrimPrefix(err.Error(), c.client.Package+"."+op.Name+": "))
}
