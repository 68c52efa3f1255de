package resilience

import (
	"context"
	"time"
)

// CallDefaults replace the runtime's defaults for the calls made in one
// context, whichever source they go to. A source's own [Settings] take precedence.
type CallDefaults struct {
	// ConnectTimeout is the default for ConnectTimeoutMs, up to [MaxDefaultConnectTimeout].
	// Zero leaves the runtime's default.
	ConnectTimeout time.Duration
	// MaxRetries is the default for the setting of that name.
	MaxRetries int
	// RetryInterval is the default for both BackoffBaseMs and BackoffMaxMs, unless either is set.
	RetryInterval time.Duration
	// FailOnTimeout ends a call at its first timeout, unless MaxRetries is set.
	FailOnTimeout bool
	// LikelyToFail says that the calls ask for something that has failed while the source was up. A
	// 5xx, a timeout or a lost connection then counts for neither the breaker nor the adaptive limit.
	LikelyToFail bool
}

// MaxDefaultConnectTimeout caps [CallDefaults.ConnectTimeout].
const MaxDefaultConnectTimeout = 2 * time.Minute

type callDefaultsKey struct{}

// WithCallDefaults returns a context whose calls ask current for their defaults. The
// result may change while the context is in use, but a call keeps the retry settings that
// applied at its first failure. current must be quick and safe for concurrent use.
func WithCallDefaults(ctx context.Context, current func() CallDefaults) context.Context {
	return context.WithValue(ctx, callDefaultsKey{}, current)
}

func callDefaults(ctx context.Context) (CallDefaults, bool) {
	if current, _ := ctx.Value(callDefaultsKey{}).(func() CallDefaults); current != nil {
		return current(), true
	}
	return CallDefaults{}, false
}

// unsetSettings says which settings were left unset, so that CallDefaults apply.
type unsetSettings struct{ connectTimeout, maxRetries, backoff bool }

// withCallDefaults returns the policy for the retries of a call in ctx.
func (p *policy) withCallDefaults(ctx context.Context) *policy {
	d, ok := callDefaults(ctx)
	if !ok {
		return p
	}
	own := *p
	if p.unset.maxRetries {
		own.maxRetries, own.failOnTimeout = max(d.MaxRetries, 0), d.FailOnTimeout
	}
	if p.unset.backoff {
		own.backoffBase, own.backoffMax = max(d.RetryInterval, 0), max(d.RetryInterval, 0)
	}
	return &own
}

// timeoutFor returns the timeout of a phase for a call in ctx.
func (p *policy) timeoutFor(ctx context.Context, phase phase) *timeout {
	limit := &p.timeouts[phase]
	if phase != connecting || !p.unset.connectTimeout {
		return limit
	}
	if d, _ := callDefaults(ctx); d.ConnectTimeout > 0 {
		return &timeout{limit.what, limit.setting, min(d.ConnectTimeout, MaxDefaultConnectTimeout)}
	}
	return limit
}
