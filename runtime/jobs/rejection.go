package jobs

import (
	"errors"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/source"
)

// A rejection records that a flow's error at ErrorAt came from rejected credentials, which the client
// does not send again before Until.
type rejection struct{ ErrorAt, Until store.Time }

// rejectionName is the key of a flow's rejection among the saved settings.
func (f *flow) rejectionName() string { return "rejection:" + f.id }

// rejectedCall returns the first call in err that failed for rejected credentials, or nil.
func rejectedCall(err error) *source.Error {
	calls := callErrors(err)
	if i := slices.IndexFunc(calls, func(e *source.Error) bool { return errors.Is(e, source.ErrRejected) }); i >= 0 {
		return calls[i]
	}
	return nil
}

// recordRejection must be called in the transaction that records the failure of the attempt.
func (f *flow) recordRejection(t *store.Tx, retryAt time.Time) {
	t.ReplaceSetting(f.rejectionName(), rejection{t.Now, t.Now.Add(time.Until(retryAt))})
}

// rejectedUntil returns zero unless the flow's latest outcome is a rejection that is still in force.
func (f *flow) rejectedUntil(t *store.Tx, state *store.Flow) time.Time {
	var r rejection
	if state.LastErrorAt > state.LastSuccess {
		t.LoadSetting(f.rejectionName(), &r)
	}
	if r.ErrorAt != state.LastErrorAt || r.Until <= t.Now {
		return time.Time{}
	}
	return r.Until.UTC()
}
