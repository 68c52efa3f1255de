package console

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// A fieldInfo holds the texts that a form shows for a setting.
type fieldInfo struct {
	// Key is the name of the setting in its struct, in a SettingError and in a form.
	Key         string
	Label, Hint string
	Unit        string
	YesNo       bool
}

// A field reads and writes one setting in a struct of type S.
type field[S any] struct {
	fieldInfo
	// text returns the value as an operator would type it, or "" if it is unset.
	text func(S) string
	// set parses and stores what was typed, or returns what is wrong with it.
	set   func(*S, string) (problem string)
	unset func(*S)
}

const inSeconds = "seconds"

var httpFields = []field[jobs.HTTPSettings]{
	numberField(fieldInfo{Key: "ConnectTimeoutMs", Label: "Connection timeout", Unit: inSeconds,
		Hint: "How long to wait for a source to accept a connection."},
		1000, func(s *jobs.HTTPSettings) **int { return &s.ConnectTimeoutMs }),
	numberField(fieldInfo{Key: "MaxRetries", Label: "Number of retries", Hint: "How many more times a request that fails is sent."},
		1, func(s *jobs.HTTPSettings) **int { return &s.MaxRetries }),
	numberField(fieldInfo{Key: "RetryIntervalMs", Label: "Retry interval", Unit: inSeconds,
		Hint: "The pause before each of those retries."},
		1000, func(s *jobs.HTTPSettings) **int { return &s.RetryIntervalMs }),
}

var retryFields = []field[jobs.RetrySettings]{
	yesNoField(fieldInfo{Key: "Retry", Label: "Retry if an error occurs", Hint: "Rejected credentials and requests are never retried."},
		func(s *jobs.RetrySettings) **bool { return &s.Retry }),
	numberField(fieldInfo{Key: "MaxRetries", Label: "How many times", Hint: "Retries after the first attempt."},
		1, func(s *jobs.RetrySettings) **int { return &s.MaxRetries }),
	numberField(fieldInfo{Key: "BackoffSeconds", Label: "Initial back-off", Unit: inSeconds, Hint: "The wait before the first retry."},
		1, func(s *jobs.RetrySettings) **float64 { return &s.BackoffSeconds }),
}

func newField[S, V any](c fieldInfo, pointerTo func(*S) **V, format func(V) string, parse func(string) (V, string)) field[S] {
	return field[S]{
		fieldInfo: c,
		text: func(s S) string {
			if value := *pointerTo(&s); value != nil {
				return format(*value)
			}
			return ""
		},
		set: func(s *S, typed string) string {
			value, problem := parse(strings.TrimSpace(typed))
			if problem == "" {
				*pointerTo(s) = &value
			}
			return problem
		},
		unset: func(s *S) { *pointerTo(s) = nil },
	}
}

func yesNoField[S any](c fieldInfo, pointerTo func(*S) **bool) field[S] {
	c.YesNo = true
	format := func(yes bool) string {
		if yes {
			return "yes"
		}
		return "no"
	}
	return newField(c, pointerTo, format, func(typed string) (bool, string) {
		if typed != "yes" && typed != "no" {
			return false, "Choose yes or no."
		}
		return typed == "yes", ""
	})
}

// numberField returns a field whose stored value is scale times the typed value: 1000 turns seconds
// into milliseconds. The limits come from the setting's range tag, which package jobs checks too.
func numberField[S any, N int | float64](c fieldInfo, scale float64, pointerTo func(*S) **N) field[S] {
	setting, _ := reflect.TypeFor[S]().FieldByName(c.Key)
	least, most, _ := settingsfile.Range(setting)
	allowed := limits{least: least / scale, most: most / scale, whole: c.Unit != inSeconds}
	isInt := setting.Type == reflect.TypeFor[*int]()
	format := func(n N) string { return decimal(float64(n) / scale) }
	return newField(c, pointerTo, format, func(typed string) (N, string) {
		n, problem := allowed.parse(typed)
		if !isInt {
			return N(n * scale), problem
		}
		stored := N(math.Round(n * scale))
		if problem == "" && float64(stored)/scale != n {
			problem = "Use no more than three digits after the point."
		}
		return stored, problem
	})
}

type limits struct {
	least, most float64
	whole       bool
}

// plainNumber excludes the other forms that strconv accepts, such as "NaN", "1e3" and "0x10".
var plainNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

// parse rejects ambiguous input. To many operators "1,500" is one and a half, and "1.000" a thousand.
func (l limits) parse(typed string) (n float64, problem string) {
	bounds := " from " + decimal(l.least) + " to " + decimal(l.most)
	n, err := strconv.ParseFloat(typed, 64)
	switch {
	case !l.whole && strings.Contains(typed, ","):
		return 0, "Write the number without a comma. For a fraction use a point, as in 1.5."
	case plainNumber.MatchString(typed) && err == nil && n >= l.least && n <= l.most && (!l.whole || !strings.Contains(typed, ".")):
		return n, ""
	case l.whole:
		return 0, "Enter a whole number" + bounds + ", in digits only."
	}
	return 0, "Enter a number" + bounds + "."
}

// withUnit returns a value with its unit, for use in a sentence.
func (c fieldInfo) withUnit(text string) string {
	if c.Unit == inSeconds {
		return text + " s"
	}
	return text
}
