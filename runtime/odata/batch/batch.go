// Package batch sends many requests to an OData service in one, with $batch.
//
//	b := client.NewBatch()
//	product := batch.Add(b, &shop.OpGetProducts, &shop.GetProductsParams{ID: 1})
//	set := b.ChangeSet() // all of its writes take effect, or none
//	order := batch.Add(set, &shop.OpCreateOrders, &shop.CreateOrdersParams{Body: newOrder})
//	batch.Add(set, &shop.OpDeleteCarts, &shop.DeleteCartsParams{ID: 7})
//	err := b.Send(ctx) // not nil if any part has failed
//	created, err := order.Result()
//
// The package may import source and the runtime's internal packages.
package batch

import (
	"errors"
	"net/http"

	"github.com/sturdy/sturdy/runtime/source"
)

// The reasons that [errors.Is] finds in the error of a part, besides those of any call.
var (
	// ErrNotRun means that the service has not carried out the request: the batch was not sent, or
	// the service stopped at an earlier failure.
	ErrNotRun = errors.New("the request was not carried out")
	// ErrRolledBack means that the request has no effect, because another of its change set failed.
	ErrRolledBack = errors.New("another request of the change set failed, so this one has no effect")
)

// Batch collects requests, and sends them once. It is not safe for concurrent use.
type Batch struct {
	conn  *source.Conn
	units []*unit
	parts []*part
	sent  bool
	// err is the first mistake in adding a request. It keeps the whole batch from being sent.
	err error
}

// A unit is what the service carries out as one: a read, or a change set.
type unit struct {
	parts       []*part
	isChangeSet bool
}

type part struct {
	*source.Part
	id     int // its Content-ID
	result any // a pointer, or nil if the operation has no result
	err    error
}

// New returns an empty batch. Only generated code calls it.
func New(conn *source.Conn) *Batch { return &Batch{conn: conn} }

// ChangeSet is a group of writes that the service carries out completely or not at all.
type ChangeSet struct {
	batch *Batch
	unit  *unit
}

// ChangeSet starts a change set, after the requests that have been added so far.
func (b *Batch) ChangeSet() *ChangeSet {
	set := &ChangeSet{b, &unit{isChangeSet: true}}
	b.units = append(b.units, set.unit)
	return set
}

// Group is a [*Batch] or a [*ChangeSet].
type Group interface {
	add(op *source.Operation, params, result any, opts []source.CallOption) *part
}

// Part is one request of a batch, whose result is an R.
type Part[R any] struct {
	part   *part
	result R
}

// Add adds a call of the operation that a descriptor such as &shop.OpGetProducts names. A write that
// is added to the batch itself succeeds or fails on its own. The params are read at once.
func Add[P, R any](to Group, op *source.Op[P, R], params P, opts ...source.CallOption) *Part[R] {
	p := new(Part[R])
	var result any = &p.result
	if _, none := result.(*source.NoContent); none {
		result = nil
	}
	p.part = to.add((*source.Operation)(op), params, result, opts)
	return p
}

// Result returns what the operation's method would have. The error is a [*source.Error].
func (p *Part[R]) Result() (R, error) {
	if p.part.err != nil && !errors.Is(p.part.err, source.ErrPartial) {
		return *new(R), p.part.err
	}
	return p.result, p.part.err
}

func (b *Batch) add(op *source.Operation, params, result any, opts []source.CallOption) *part {
	u := &unit{isChangeSet: op.Method != http.MethodGet} // OData 2 allows no write outside one
	b.units = append(b.units, u)
	return b.addTo(u, op, params, result, opts)
}

func (s *ChangeSet) add(op *source.Operation, params, result any, opts []source.CallOption) *part {
	return s.batch.addTo(s.unit, op, params, result, opts)
}

func (b *Batch) addTo(u *unit, op *source.Operation, params, result any, opts []source.CallOption) *part {
	p := &part{id: len(b.parts) + 1, result: result}
	p.Part, p.err = b.conn.NewPart(op, params, opts)
	if p.err == nil && u.isChangeSet && op.Method == http.MethodGet {
		p.err = p.Fail(errors.New("a change set can hold only writes"))
	}
	if b.err == nil {
		b.err = p.err
	}
	if p.err == nil {
		p.err = p.Fail(ErrNotRun)
	}
	u.parts, b.parts = append(u.parts, p), append(b.parts, p)
	return p
}
