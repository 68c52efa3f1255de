package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func withDefaults(ctx context.Context, d *resilience.CallDefaults) context.Context {
	return resilience.WithCallDefaults(ctx, func() resilience.CallDefaults { return *d })
}

func TestCallDefaultsFillOnlyWhatTheSettingsLeave(t *testing.T) {
	const s = time.Second
	for settings, want := range map[string][]time.Duration{
		``:               {0, 7 * s, 14 * s, 21 * s, 28 * s, 35 * s},
		`"MaxRetries":1`: {0, 7 * s},
		`"MaxRetries":0`: {0},
		`"BackoffBaseMs":1000, "BackoffMaxMs":1000`: {0, s, 2 * s, 3 * s, 4 * s, 5 * s},
		`"BackoffMaxMs":200, "MaxRetries":2`:        {0, 200 * ms, 400 * ms},
	} {
		bubble(t, settings, func(t *testing.T) {
			f := newFake(t, settings, always(reply{status: 502}))
			f.call(withDefaults(t.Context(), &resilience.CallDefaults{MaxRetries: 5, RetryInterval: 7 * s}), "/", resilience.Call{})
			equalSlices(t, "arrivals", f.times(), want...)
		})
	}
}

func TestCallDefaultsCanChangeWithinOneContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, always(reply{status: 502}))
		d := resilience.CallDefaults{MaxRetries: 1}
		ctx := withDefaults(t.Context(), &d)
		expect.Equal(t, "attempts before", f.call(ctx, "/", resilience.Call{}).Attempts, 2)
		d.MaxRetries = 0
		expect.Equal(t, "attempts after", f.call(ctx, "/", resilience.Call{}).Attempts, 1)
		expect.Equal(t, "attempts in another context", f.get().Attempts, 4)
	})
}

func TestCallDefaultsSetTheConnectTimeoutUnlessTheSettingsDo(t *testing.T) {
	silent := listen(t)
	ctx := withDefaults(t.Context(), &resilience.CallDefaults{ConnectTimeout: 20 * ms})
	for settings, want := range map[string]string{``: "within 20ms", `"ConnectTimeoutMs":40`: "within 40ms"} {
		e := do(ctx, open(t, parse(t, settings)), "GET", "https://"+silent.Addr().String(), nil, resilience.Call{})
		expect.ErrorSays(t, e.err, want)
	}
}
