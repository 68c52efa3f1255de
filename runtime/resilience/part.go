package resilience

import (
	"context"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// A PartOutcome is what the rules for retries say about one response inside a batch.
type PartOutcome struct {
	Class Class
	// Retry allows the request to be sent again after Delay.
	Retry bool
	Delay time.Duration
	// Unknown marks a write that may or may not have taken effect.
	Unknown bool
	// RetryAt is when the source said to try again, or zero.
	RetryAt time.Time
}

// JudgePart applies the rules for a response to one that came inside a batch, as the given attempt
// of its request. A wait that it names pauses all callers. Only package source calls it.
func (t *Transport) JudgePart(ctx context.Context, response *http.Response, class Class, idempotent bool, attempt int) PartOutcome {
	if class.Status == 0 {
		class = classByHeaders(response, parseQuota(response.Header))
	}
	o := outcome{response: response}
	o.setClass(class)
	policy := t.policy.withCallDefaults(ctx)
	part := PartOutcome{
		Class: class, Unknown: o.effectUnknown && !idempotent,
		Retry: o.transient && (idempotent || !o.mayHaveActed) && attempt <= policy.maxRetries, Delay: policy.backoff(attempt),
	}
	if o.kind == admission.Throttled || o.kind == admission.Unavailable {
		wait, named := parseRetryAfter(response.Header)
		if !named {
			wait = class.Wait
		}
		if now := t.clock.Now(); wait > 0 {
			t.admission.Pause(ctx, wait, now)
			part.RetryAt = t.clock.TimeOf(now + wait)
		}
	}
	return part
}
