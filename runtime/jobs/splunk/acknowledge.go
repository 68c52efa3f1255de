package splunk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/generated/splunkhec"
	"github.com/sturdy/sturdy/runtime/internal/wait"
)

// A channel is a series of requests, to each of which the collector gives an ack ID. It carries one
// batch at a time. It is reused after a success, because the collector limits the number of channels.
// It is dropped after a failure, because a leftover ID could be mistaken for a later one.
type channel struct {
	id string
	// pending holds the ack IDs of the requests that are not acknowledged yet.
	pending []int64
}

// newChannel returns a channel whose ID is a random GUID.
func newChannel() *channel {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return &channel{id: fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])}
}

// addPending records a request's ack ID. There is none if the token has no acknowledgement.
func (ch *channel) addPending(reply *splunkhec.Reply) error {
	id := cmp.Or(reply.AckID, reply.AckIDInCapitals)
	if id == nil {
		return nil
	}
	// With a duplicate ID, one acknowledgement would cover two requests, and the first may be lost.
	if slices.Contains(ch.pending, *id) {
		return errors.New("the collector gave two requests the same ackId; " +
			"it has restarted, or a load balancer does not keep a channel on one server")
	}
	ch.pending = append(ch.pending, *id)
	return nil
}

// The pause between two queries doubles, since indexing can be instant or take minutes.
const firstPause, maxPause = 50 * time.Millisecond, 5 * time.Second

// waitForAcks returns nil once no request is pending. It makes its last query at the timeout.
func (ch *channel) waitForAcks(ctx context.Context, hec *splunkhec.Client, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for pause := time.Duration(0); len(ch.pending) > 0; pause = min(max(2*pause, firstPause), maxPause) {
		left := time.Until(deadline)
		if left <= 0 && pause > 0 {
			return fmt.Errorf("no acknowledgement within %v (AckTimeoutSeconds)", timeout)
		}
		if !wait.For(ctx, min(pause, left)) {
			return context.Cause(ctx)
		}
		states, err := hec.QueryAcks(ctx, &splunkhec.QueryAcksParams{Channel: ch.id, Body: splunkhec.AckQuery{Acks: ch.pending}})
		if err != nil {
			return err
		}
		ch.pending = slices.DeleteFunc(ch.pending, func(id int64) bool { return states.Acks[strconv.FormatInt(id, 10)] })
	}
	return nil
}
