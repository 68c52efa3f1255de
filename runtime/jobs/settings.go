package jobs

import (
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// HTTPSettings are the defaults for each HTTP call that an input makes with its
// context. What a connection's own settings or its description say wins. Here and in
// the other settings nil is unset, and the range tag gives a number's limits.
type HTTPSettings struct {
	// ConnectTimeoutMs bounds connecting. The default is 10,000.
	ConnectTimeoutMs *int `json:",omitzero" range:"1,120000"`
	// MaxRetries is the number of attempts after the first. The default is 3.
	MaxRetries *int `json:",omitzero" range:"0,1000"`
	// RetryIntervalMs is the delay before each of them. The default is 3,000.
	RetryIntervalMs *int `json:",omitzero" range:"0,3600000"`
}

// RetrySettings say what becomes of a job that fails. [RetrySettings.Wait] gives the waits.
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

// InputSettings are those of one input.
type InputSettings struct {
	// Schedule is an interval such as "90s" or "5m", or a cron line such as "0 6 * * *",
	// in UTC unless it starts like "CRON_TZ=Europe/Oslo ".
	Schedule string
	RetrySettings
	// TimeoutSeconds fails an attempt that neither emits a record nor returns for so
	// long. The default is 1,800.
	TimeoutSeconds *float64 `range:"0.001,604800"`
	// BatchRecords is the most records in a batch. The default is 1,000.
	BatchRecords *int `range:"1,1000000"`
	// Concurrency is the most tasks of this input that run at once on one node. The default is 4.
	Concurrency *int `range:"1,100"`

	// StartTime is the first checkpoint of a [TimeInput], such as "2026-01-31T00:00:00Z".
	// By default it is when the store first saw the input, less the settling time. If it is
	// later set earlier, the difference is collected.
	StartTime string
	// SettleSeconds is how long before now a time range ends. The default is 60.
	SettleSeconds *float64 `range:"0,31536000"`
	// SplitSeconds cuts a time range into tasks of at most this length. Zero, the default, does not.
	SplitSeconds *int `range:"0,315360000"`
	// StartNumber is the first checkpoint of a [NumberInput]. The default is 0.
	StartNumber *int64
}

// OutputSettings are those of one output.
type OutputSettings struct {
	RetrySettings
	// TimeoutSeconds fails the sending of a batch that takes longer. The default is 1,800.
	TimeoutSeconds *float64 `range:"0.001,604800"`
}

const defaultTakeoverSeconds = 20

func httpDefaults() HTTPSettings {
	return HTTPSettings{ConnectTimeoutMs: resilience.Defaults().ConnectTimeoutMs, MaxRetries: new(3), RetryIntervalMs: new(3000)}
}

func inputDefaults() InputSettings {
	return InputSettings{
		RetrySettings:  RetrySettings{Retry: new(true), MaxRetries: new(10), BackoffSeconds: new(30.0), MaxBackoffSeconds: new(900.0)},
		TimeoutSeconds: new(1800.0), BatchRecords: new(1000), Concurrency: new(4),
		SettleSeconds: new(60.0), SplitSeconds: new(0),
	}
}

func outputDefaults() OutputSettings {
	return OutputSettings{
		RetrySettings:  RetrySettings{Retry: new(true), MaxRetries: new(120), BackoffSeconds: new(30.0)},
		TimeoutSeconds: new(1800.0),
	}
}

func (s HTTPSettings) check(prefix string) error {
	p := problems{prefix: prefix}
	settingsfile.CheckRanges(s, p.add)
	return p.err()
}

// callDefaults needs every field set.
func (s HTTPSettings) callDefaults() *resilience.CallDefaults {
	return &resilience.CallDefaults{
		ConnectTimeout: time.Duration(*s.ConnectTimeoutMs) * time.Millisecond,
		MaxRetries:     *s.MaxRetries,
		RetryInterval:  time.Duration(*s.RetryIntervalMs) * time.Millisecond,
	}
}

func (s RetrySettings) check(prefix string) error {
	p := problems{prefix: prefix}
	settingsfile.CheckRanges(s, p.add)
	s.checkOrder(&p)
	return p.err()
}

func (s RetrySettings) checkOrder(p *problems) {
	if first, most := s.BackoffSeconds, s.MaxBackoffSeconds; first != nil && most != nil && *first > *most {
		p.add("BackoffSeconds", fmt.Sprintf("%v is above MaxBackoffSeconds, which is %v", *first, *most))
	}
}

func (s InputSettings) check(prefix string) error {
	p := problems{prefix: prefix}
	settingsfile.CheckRanges(s, p.add)
	s.checkOrder(&p)
	if _, err := parseSchedule(s.Schedule); s.Schedule != "" && err != nil {
		p.add("Schedule", err.Error())
	}
	if _, err := time.Parse(time.RFC3339, s.StartTime); s.StartTime != "" && err != nil {
		p.add("StartTime", `want a time with its zone, such as "2026-01-31T00:00:00Z"`)
	}
	return p.err()
}

func (s OutputSettings) check(prefix string) error {
	p := problems{prefix: prefix}
	settingsfile.CheckRanges(s, p.add)
	s.checkOrder(&p)
	return p.err()
}

// over returns s with what it leaves unset taken from below, where the first wait or
// the cap gives way to a value of s that it would contradict.
func (s RetrySettings) over(below RetrySettings) RetrySettings {
	merged := settingsfile.Or(s, below)
	if first, most := merged.BackoffSeconds, merged.MaxBackoffSeconds; first != nil && most != nil && *first > *most {
		if s.BackoffSeconds != nil {
			merged.MaxBackoffSeconds = first
		} else {
			merged.BackoffSeconds = most
		}
	}
	return merged
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
