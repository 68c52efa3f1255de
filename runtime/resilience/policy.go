package resilience

import (
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A policy holds the settings that each call follows on its own. The limits that callers
// share are in admission.Config.
type policy struct {
	// failOnTimeout is set only by CallDefaults.
	failOnTimeout bool

	maxRetries              int
	backoffBase, backoffMax time.Duration
	timeouts                [phaseCount]timeout
	maxBytes, maxErrorBytes int
	maxRedirects            int
	allowedOrigins          []origin
	unset                   unsetSettings
}

// newPolicy takes the settings with their defaults filled in, and as the user gave them.
func newPolicy(s, given Settings) policy {
	origins, _ := parseOrigins(s.AllowedOrigins)
	errorBody := timeout{"the body of an error was silent for", "ErrorBodyIdleTimeoutMs", millis(s.ErrorBodyIdleTimeoutMs)}
	errorBody.after = min(errorBody.after, millis(s.BodyIdleTimeoutMs))
	return policy{
		maxRetries:  *s.MaxRetries,
		backoffBase: millis(s.BackoffBaseMs),
		backoffMax:  millis(s.BackoffMaxMs),
		timeouts: [phaseCount]timeout{
			connecting:       {"no connection within", "ConnectTimeoutMs", millis(s.ConnectTimeoutMs)},
			awaitingHeaders:  {"no response within", "HeaderTimeoutMs", millis(s.HeaderTimeoutMs)},
			awaitingCaller:   {after: clock.Never},
			readingBody:      {"the body was silent for", "BodyIdleTimeoutMs", millis(s.BodyIdleTimeoutMs)},
			readingErrorBody: errorBody,
			wholeAttempt:     {"the attempt was not over within", "AttemptTimeoutMs", millis(s.AttemptTimeoutMs)},
			wholeHealthCheck: {"the health check was not over within", "HealthCheckTimeoutMs", millis(s.HealthCheckTimeoutMs)},
		},
		maxBytes:       *s.MaxResponseBytes,
		maxErrorBytes:  *s.MaxErrorBodyBytes,
		maxRedirects:   *s.MaxRedirects,
		allowedOrigins: origins,
		unset:          unsetSettings{given.ConnectTimeoutMs == nil, given.MaxRetries == nil, given.BackoffBaseMs == nil && given.BackoffMaxMs == nil},
	}
}

func (t *Transport) admissionConfig(s Settings) admission.Config {
	cfg := admission.Config{
		Clock: t.clock, MaxConcurrent: *s.MaxConcurrentRequests, StartLimit: *s.AdaptiveStartLimit, MinLimit: *s.AdaptiveMinLimit,
		RequestsPerSecond: *s.RequestsPerSecond, MaxPause: millis(s.MaxPauseMs), MaxSpacing: millis(s.BackoffBaseMs),
		StallTimeout: millis(s.QueueStallTimeoutMs), Backoff: t.policy.backoff,
		Breaker: admission.BreakerConfig{
			Enabled: *s.CircuitBreakerEnabled, Wait: *s.CircuitBreakerWait, Rest: millis(s.CircuitBreakerRestMs),
			FailurePercent: *s.CircuitBreakerFailurePercent, Window: *s.CircuitBreakerWindow, MinCalls: *s.CircuitBreakerMinCalls,
			FailedAttempts: *s.CircuitBreakerFailedAttempts, Probes: *s.CircuitBreakerProbes,
		},
		OnLimit: t.observers.limitChanged, OnPause: t.observers.paused, OnBreaker: t.observers.breakerChanged,
	}
	if !*s.AdaptiveConcurrency {
		cfg.StartLimit, cfg.MinLimit = cfg.MaxConcurrent, cfg.MaxConcurrent
	}
	return cfg
}

func millis(ms *int) time.Duration { return time.Duration(*ms) * time.Millisecond }
