package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/internal/schedule"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// HTTPSettings are the defaults for each HTTP call that an input makes with its context. A
// connection's own settings and its spec override them. In all settings of this package, nil
// means unset, and the range tag gives a number's limits.
type HTTPSettings struct {
	// ConnectTimeoutMs limits the time to connect. The default is 10,000.
	ConnectTimeoutMs *int `json:",omitzero" range:"1,120000"`
	// MaxRetries is the number of attempts after the first. The default is 3.
	MaxRetries *int `json:",omitzero" range:"0,1000"`
	// RetryIntervalMs is the delay before each retry. The default is 3,000.
	RetryIntervalMs *int `json:",omitzero" range:"0,3600000"`
}

// RetrySettings say what happens to a job that fails. [RetrySettings.Wait] computes the waits.
type RetrySettings struct {
	// Retry is false if a job is given up at its first error. The default is true.
	Retry *bool `json:",omitzero"`
	// MaxRetries is the number of attempts after the first: by default 10 for an input
	// and 120 for an output.
	MaxRetries *int `json:",omitzero" range:"0,1000000"`
	// BackoffSeconds is the first wait. The default is 30.
	BackoffSeconds *float64 `json:",omitzero" range:"0.001,86400"`
	// MaxBackoffSeconds caps the wait, which doubles each time. By default it is 900
	// for an input, and an output's wait does not grow.
	MaxBackoffSeconds *float64 `json:",omitzero" range:"0.001,86400"`
}

// InputSettings are the settings of one input.
type InputSettings struct {
	// Schedule is an interval such as "90s" or "5m", or a cron line such as "0 6 * * *",
	// in UTC unless it starts like "CRON_TZ=Europe/Oslo ".
	Schedule string
	RetrySettings
	// TimeoutSeconds fails an attempt that neither emits a record nor returns within this
	// time. The default is 1,800.
	TimeoutSeconds *float64 `range:"0.001,604800"`
	// BatchRecords is the maximum number of records in a batch. The default is 1,000.
	BatchRecords *int `range:"1,1000000"`
	// Concurrency limits how many of this input's jobs run at once in the whole cluster. The default is 4.
	Concurrency *int `range:"1,100"`

	// StartTime is the first checkpoint of a [TimeInput] or a key, such as "2026-01-31T00:00:00Z".
	// By default it is when the store first saw the input, less SettleSeconds. Moving it back
	// later on makes the next run collect the gap.
	StartTime string
	// SkipBefore gives up all that has not been collected from before this time, such as a range
	// that the source has deleted.
	SkipBefore string
	// SettleSeconds ends each time range this long before now, for late records. The default is 60.
	SettleSeconds *float64 `range:"0,31536000"`
	// RecheckSeconds is how long after a time range was read it is read once more, for records that
	// came late or have changed. The default is 3,600, and 0 turns that off.
	RecheckSeconds *float64 `range:"0,31536000"`
	// SplitSeconds is the longest time range that one job reads, and 0 means no limit. By default
	// a job reads an hour, and up to a day once such reads have proved small and quick.
	SplitSeconds *int `range:"0,315360000"`
	// GroupSize is the most keys that one job of a [KeyedTimeInput] reads. The default is 100.
	GroupSize *int `range:"1,1000000"`
	// StartNumber is the first checkpoint of a [NumberInput]. The default is 0.
	StartNumber *int64
}

// OutputSettings are the settings of one output.
type OutputSettings struct {
	RetrySettings
	// TimeoutSeconds fails the sending of a batch that takes longer. The default is 1,800.
	TimeoutSeconds *float64 `range:"0.001,604800"`
	// Concurrency is how many batches the output takes at once in the whole cluster. The default
	// is 1, which keeps them in order.
	Concurrency *int `range:"1,100"`
}

const defaultTakeoverSeconds = 20.0

func httpDefaults() HTTPSettings {
	return HTTPSettings{ConnectTimeoutMs: resilience.Defaults().ConnectTimeoutMs, MaxRetries: new(3), RetryIntervalMs: new(3000)}
}

func inputDefaults() InputSettings {
	return InputSettings{
		RetrySettings:  RetrySettings{Retry: new(true), MaxRetries: new(10), BackoffSeconds: new(30.0), MaxBackoffSeconds: new(900.0)},
		TimeoutSeconds: new(1800.0), BatchRecords: new(1000), Concurrency: new(4),
		SettleSeconds: new(60.0), RecheckSeconds: new(3600.0), GroupSize: new(100),
	}
}

func outputDefaults() OutputSettings {
	return OutputSettings{
		RetrySettings:  RetrySettings{Retry: new(true), MaxRetries: new(120), BackoffSeconds: new(30.0)},
		TimeoutSeconds: new(1800.0), Concurrency: new(1),
	}
}

// A validator is a struct of settings. Its method checks the rules that range tags cannot express.
type validator interface {
	validate(report func(key, problem string))
}

// checkSettings returns a [SettingError] for each bad value, with prefix before its key.
func checkSettings[S validator](prefix string, settings S) error {
	var errs []error
	report := func(key, problem string) { errs = append(errs, &SettingError{prefix + key, problem}) }
	settingsfile.CheckRanges(settings, report)
	settings.validate(report)
	return errors.Join(errs...)
}

func (HTTPSettings) validate(func(key, problem string)) {}

func (s RetrySettings) validate(report func(key, problem string)) {
	if s.backoffExceedsCap() {
		report("BackoffSeconds", fmt.Sprintf("%v is above MaxBackoffSeconds, which is %v", *s.BackoffSeconds, *s.MaxBackoffSeconds))
	}
}

func (s InputSettings) validate(report func(key, problem string)) {
	s.RetrySettings.validate(report)
	if _, err := schedule.Parse(s.Schedule); s.Schedule != "" && err != nil {
		report("Schedule", err.Error())
	}
	for _, setting := range s.times() {
		if _, err := time.Parse(time.RFC3339, setting.value); setting.value != "" && err != nil {
			report(setting.key, `want a time with its zone, such as "2026-01-31T00:00:00Z"`)
		}
	}
}

func (s InputSettings) times() []struct{ key, value string } {
	return []struct{ key, value string }{{"StartTime", s.StartTime}, {"SkipBefore", s.SkipBefore}}
}

func (s RetrySettings) backoffExceedsCap() bool {
	return s.BackoffSeconds != nil && s.MaxBackoffSeconds != nil && *s.BackoffSeconds > *s.MaxBackoffSeconds
}

// or fills the unset fields of s from fallback. If the first wait then exceeds the cap, the value
// that s has set wins: a BackoffSeconds of 700 raises a fallback cap of 500 to 700.
func (s RetrySettings) or(fallback RetrySettings) RetrySettings {
	merged := settingsfile.Or(s, fallback)
	if merged.backoffExceedsCap() {
		wait := cmp.Or(s.BackoffSeconds, merged.MaxBackoffSeconds)
		merged.BackoffSeconds, merged.MaxBackoffSeconds = wait, wait
	}
	return merged
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
