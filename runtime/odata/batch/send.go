package batch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/source"
)

// Send sends the batch, and gives every part its result or error. It returns an error unless all
// parts have succeeded. If some have, that error is also a [source.ErrPartial].
//
// The rules for repeating are those of single calls. The batch as a whole is repeated only if each
// of its requests may be. A part that is throttled, or that fails and may be repeated, is sent
// again in a smaller batch, with the rest of its change set.
func (b *Batch) Send(ctx context.Context, opts ...source.CallOption) error {
	if b.sent {
		return errors.New("the batch has been sent already; make a new one")
	}
	if b.sent = true; b.err != nil {
		return b.err
	}
	units := slices.DeleteFunc(slices.Clone(b.units), func(u *unit) bool { return u.parts == nil })
	for len(units) > 0 {
		r := round{ctx: ctx, units: units, version: b.conn.ODataVersion()}
		r.send(b.conn, opts)
		if units = r.again; units != nil && !wait.For(ctx, r.delay) {
			return errors.Join(context.Cause(ctx), b.failure())
		}
	}
	return b.failure()
}

// failure sums up the errors of the parts. It leads with one that is not only the result of another.
func (b *Batch) failure() error {
	failed := slices.DeleteFunc(slices.Clone(b.parts), func(p *part) bool { return p.err == nil })
	if len(failed) == 0 {
		return nil
	}
	first := failed[max(slices.IndexFunc(failed, func(p *part) bool {
		return !errors.Is(p.err, ErrRolledBack) && !errors.Is(p.err, ErrNotRun)
	}), 0)]
	err := fmt.Errorf("%d of %d requests in the batch failed; request %d: %w", len(failed), len(b.parts), first.id, first.err)
	if !errors.Is(err, source.ErrOutcomeUnknown) && slices.ContainsFunc(failed, func(p *part) bool { return errors.Is(p.err, source.ErrOutcomeUnknown) }) {
		err = fmt.Errorf("%w; for another: %w", err, source.ErrOutcomeUnknown)
	}
	if len(failed) < len(b.parts) {
		err = fmt.Errorf("%w: %w", source.ErrPartial, err)
	}
	return err
}

// A round is one $batch request.
type round struct {
	ctx     context.Context
	version int
	units   []*unit

	// again lists the units to send in another round, after delay.
	again []*unit
	delay time.Duration
}

func (r *round) send(conn *source.Conn, opts []source.CallOption) {
	body, contentType := encode(r.units)
	own := []source.CallOption{source.WithHeader("Content-Type", contentType), source.WithHeader("Accept", "multipart/mixed")}
	if r.version == 4 {
		own = append(own, source.WithHeader("OData-Version", "4.0"), source.WithHeader("Prefer", "odata.continue-on-error"))
	}
	var parts []*source.Part
	for _, u := range r.units {
		for _, p := range u.parts {
			parts = append(parts, p.Part)
		}
	}
	var replies []reply
	resent, err := conn.SendBatch(r.ctx, body, parts, append(own, opts...), func(contentType string, body []byte) (err error) {
		if replies, err = decode(contentType, body); err == nil && len(replies) > len(r.units) {
			err = fmt.Errorf("the response has %d parts for %d requests and change sets", len(replies), len(r.units))
		}
		return err
	})
	for _, u := range r.units {
		for _, p := range u.parts {
			if p.Resent = p.Resent || resent; err != nil {
				p.err = p.Fail(err)
			}
		}
	}
	if err == nil {
		r.receive(replies)
	}
}

func (u *unit) isIdempotent() bool {
	return !slices.ContainsFunc(u.parts, func(p *part) bool { return !p.Idempotent })
}

func (r *round) receive(replies []reply) {
	retry := make([]bool, len(r.units))
	for i, u := range r.units {
		switch last := len(replies) - 1; {
		case i <= last:
			retry[i] = r.receiveUnit(u, replies[i])
		case r.version == 4 && last >= 0 && replies[last].isFailure(): // it has ignored continue-on-error
			retry[i] = retry[last]
			u.fail(ErrNotRun)
		default:
			u.fail(errNoResponse)
		}
	}
	// A request is not repeated behind a later write to the same entity, which it would undo or see.
	written := map[string]bool{}
	for i, u := range slices.Backward(r.units) {
		if retry[i] && !slices.ContainsFunc(u.parts, func(p *part) bool { return written[p.entity()] }) {
			r.again = append(r.again, u)
			continue
		}
		for _, p := range u.parts {
			if entity := p.entity(); u.isChangeSet && entity != "" && (p.err == nil || errors.Is(p.err, source.ErrOutcomeUnknown)) {
				written[entity] = true
			}
		}
	}
	slices.Reverse(r.again)
}

// entity returns the part's path up to the end of its first key, or "" if it has no key.
func (p *part) entity() string {
	path := p.Request.URL.EscapedPath()
	return path[:strings.IndexByte(path, ')')+1]
}

var (
	errNoResponse     = errors.New("the batch's response has no part for this request")
	errMixedChangeSet = errors.New("the service reports this request as done, but another of its change set as failed")
)

func (u *unit) fail(cause error) {
	if u.isChangeSet && errors.Is(cause, errNoResponse) {
		cause = errors.Join(source.ErrOutcomeUnknown, cause)
	}
	for _, p := range u.parts {
		p.err = p.Fail(cause)
	}
}

// receiveUnit gives a unit's parts their outcomes, and reports whether to send the unit again.
func (r *round) receiveUnit(u *unit, responses reply) bool {
	if len(responses) == 1 && (len(u.parts) == 1 || responses.isFailure()) {
		return r.receiveOnly(u, responses[0])
	}
	// OData 4 may reorder the responses of a change set. OData 2 keeps the order, and may drop the IDs.
	byID := map[string]response{}
	for _, response := range responses {
		byID[response.id] = response
	}
	_, lacksIDs := byID[""]
	for i, p := range u.parts {
		response, found := byID[strconv.Itoa(p.id)]
		if lacksIDs && len(responses) == len(u.parts) {
			response, found = responses[i], true
		}
		if !found {
			p.err = p.Fail(errors.Join(source.ErrOutcomeUnknown, errNoResponse))
			continue
		}
		_, _, p.err = p.Receive(r.ctx, response.Response, response.body, p.result)
	}
	// A change set must fail as a whole. A service that breaks this rule may or may not have rolled it back.
	if slices.ContainsFunc(responses, func(r response) bool { return r.StatusCode >= http.StatusBadRequest }) {
		for _, p := range u.parts {
			if p.err == nil {
				p.err = p.Fail(errors.Join(source.ErrOutcomeUnknown, errMixedChangeSet))
			}
		}
	}
	return false
}

// receiveOnly handles the one response that a unit has: that of its only part, or the failure of
// its change set. The failure belongs to the part that it names, or else to all.
func (r *round) receiveOnly(u *unit, response response) bool {
	retry, culprit := true, slices.IndexFunc(u.parts, func(p *part) bool { return strconv.Itoa(p.id) == response.id })
	idempotent := u.isIdempotent()
	for _, p := range u.parts {
		p.Idempotent = idempotent
		again, delay, err := p.Receive(r.ctx, response.Response, response.body, p.result)
		if p.err, retry = err, retry && again; again {
			r.delay = max(r.delay, delay)
		}
	}
	for i, p := range u.parts {
		if culprit >= 0 && i != culprit && u.parts[culprit].err != nil && response.StatusCode < http.StatusInternalServerError {
			p.err = p.Fail(fmt.Errorf("%w: %s", ErrRolledBack, u.parts[culprit].err.Error()))
		}
	}
	return retry
}
