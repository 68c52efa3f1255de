package resilience

import (
	"context"
	"time"
)

// CallDefaults take the place of the runtime's defaults for the calls made in one
// context, whichever source they go to. What a source's [Settings] say wins.
type CallDefaults struct {
	// ConnectTimeout stands for ConnectTimeoutMs, up to [MaxDefaultConnectTimeout].
	// Zero leaves the runtime's default.
	ConnectTimeout time.Duration
	// MaxRetries stands for the setting of that name.
	MaxRetries int
	// RetryInterval stands for both BackoffBaseMs and BackoffMaxMs, unless either is set.
	RetryInterval time.Duration
}

// MaxDefaultConnectTimeout caps [CallDefaults.ConnectTimeout].
const MaxDefaultConnectTimeout = 2 * time.Minute

type callDefaultsKey struct{}

// WithCallDefaults returns a context whose calls ask current for their defaults. The
// answer may change while the context is in use; a call keeps the retries that held
// at its first failure. current must be quick and safe for concurrent use.
func WithCallDefaults(ctx context.Context, current func() CallDefaults) context.Context {
	return context.WithValue(ctx, callDefaultsKey{}, current)
}

func callDefaults(ctx context.Context) (CallDefaults, bool) {
	if current, _ := ctx.Value(callDefaultsKey{}).(func() CallDefaults); current != nil {
		return current(), true
	}
	return CallDefaults{}, false
}

// unset says which of the settings that CallDefaults stand for were left to them.
type unset struct{ connectTimeout, maxRetries, backoff bool }

func unsetIn(s Settings) unset {
	return unset{s.ConnectTimeoutMs == nil, s.MaxRetries == nil, s.BackoffBaseMs == nil && s.BackoffMaxMs == nil}
}

// retryingIn returns the rules for a call in ctx that has failed.
func (r *rules) retryingIn(ctx context.Context) *rules {
	d, ok := callDefaults(ctx)
	if !ok {
		return r
	}
	own := *r
	if r.unset.maxRetries {
		own.maxRetries = max(d.MaxRetries, 0)
	}
	if r.unset.backoff {
		own.backoffBase, own.backoffMax = max(d.RetryInterval, 0), max(d.RetryInterval, 0)
	}
	return &own
}

// timeoutIn returns the limit on a phase for a call in ctx.
func (r *rules) timeoutIn(ctx context.Context, p phase) *timeout {
	limit := &r.timeouts[p]
	if p != connecting || !r.unset.connectTimeout {
		return limit
	}
	if d, _ := callDefaults(ctx); d.ConnectTimeout > 0 {
		return &timeout{limit.what, limit.setting, min(d.ConnectTimeout, MaxDefaultConnectTimeout)}
	}
	return limit
}
