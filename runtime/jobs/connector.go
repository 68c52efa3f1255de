package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/internal/records"
	"github.com/sturdy/sturdy/runtime/jobs/internal/schedule"
	"github.com/sturdy/sturdy/runtime/source"
)

// A Connector declares what is collected and where it goes. All the nodes of a cluster should
// declare the same inputs and outputs.
type Connector struct {
	// Name is required, and follows the rule of [Input.Name]. A store belongs to the name
	// that first opens it, so that two connectors cannot take each other's records.
	Name    string
	Inputs  []Input
	Outputs []Output
	// Sources lists the sources whose limits and breakers [Node.Status] reports, under any names.
	// All their calls count against the cluster's limits, even those made outside a job.
	Sources map[string]*source.Source
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
	// HideSecrets, if set, is applied to the text of each error before it is stored, logged or shown.
	HideSecrets func(text string) string
	// OnExhausted is called when a job is given up, on the node that made its last
	// attempt and after the store has recorded it. It may be called concurrently.
	OnExhausted func(context.Context, Exhausted)
}

// Exhausted describes a job that has run out of retries, or whose error is not retried.
type Exhausted struct {
	// Input is the input that failed, or the input that collected the batch.
	Input string
	// From and To are the range of a [TimeInput] or a [KeyedTimeInput], which its next run tries again.
	From, To time.Time
	// Keys is the number of keys that failed together. If it is 1, Key is that key.
	Keys int
	Key  string
	// Output and Batch are set if sending failed. The batch is kept for [Node.Resend].
	Output, Batch string
	Attempts      int
	Err           error
}

// validName is strict because names end up in batch IDs and in file names.
var validName = regexp.MustCompile(`^[a-z0-9]+([-_][a-z0-9]+)*$`)

const maxNameLength = 50

// Check reports every mistake in the declaration, in the configuration, and between the two. [Open]
// calls it.
func (c Connector) Check(cfg Config) error {
	errs := []error{cfg.check(), checkName("Connector.Name", c.Name, nil)}
	inputs, outputs := map[string]bool{}, map[string]bool{}
	for _, out := range c.Outputs {
		errs = append(errs, checkName("output", out.Name, outputs), checkSettings("the code's output "+out.Name+": ", out.Settings))
		if outputs[out.Name] = true; out.Send == nil {
			errs = append(errs, fmt.Errorf("output %s has no Send function", out.Name))
		}
	}
	for _, in := range c.Inputs {
		errs = append(errs, checkName("input", in.Name, inputs), in.check(cfg, outputs))
		inputs[in.Name] = true
	}
	if len(c.Inputs)+len(c.Outputs) == 0 {
		errs = append(errs, errors.New("the connector declares no inputs and no outputs"))
	}
	for name, s := range c.Sources {
		if s == nil {
			errs = append(errs, fmt.Errorf("source %s is nil", name))
		}
	}
	return errors.Join(append(errs, checkDeclared(cfg.Inputs, inputs, inputKey), checkDeclared(cfg.Outputs, outputs, outputKey))...)
}

// addWorkers creates the workers of the inputs and outputs, each with its merged settings.
func (n *Node) addWorkers(cfg Config) {
	for _, out := range n.connector.Outputs {
		s := settingsfile.Or(settingsfile.Or(cfg.Outputs[out.Name], out.Settings), outputDefaults())
		retry := cfg.Outputs[out.Name].or(out.Settings.or(outputDefaults().RetrySettings))
		w := &sender{newFlow(n, "output", out.Name, retry, *s.TimeoutSeconds), out.Send, *s.Concurrency}
		n.outputs, n.workers[w.id] = append(n.outputs, w), w
	}
	for _, in := range n.connector.Inputs {
		s := settingsfile.Or(cfg.Inputs[in.Name], settingsfile.Or(cfg.InputDefaults, settingsfile.Or(in.Settings, inputDefaults())))
		retry := cfg.Inputs[in.Name].or(cfg.InputDefaults.or(in.Settings.or(inputDefaults().RetrySettings)))
		w := &collector{flow: newFlow(n, "input", in.Name, retry, *s.TimeoutSeconds), inputFuncs: in.inputFuncs, settings: s}
		w.schedule, _ = schedule.Parse(s.Schedule) // Connector.Check has validated it
		for _, out := range n.outputs {
			if in.Outputs == nil || slices.Contains(in.Outputs, out.name) {
				w.outputs = append(w.outputs, out)
			}
		}
		n.inputs, n.workers[w.id] = append(n.inputs, w), w
	}
}

func checkName(what, name string, taken map[string]bool) error {
	if !validName.MatchString(name) || len(name) > maxNameLength {
		return fmt.Errorf("%s %q: want a name of up to %d lower-case letters and digits, with single hyphens or underscores between them",
			what, name, maxNameLength)
	}
	if taken[name] {
		return fmt.Errorf("%s %s is declared twice", what, name)
	}
	return nil
}

// checkDeclared reports the names in the configuration that the connector does not declare.
func checkDeclared[S any](configured map[string]S, declared map[string]bool, key func(name string) string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if !declared[name] {
			names := slices.Sorted(maps.Keys(declared))
			hint := cmp.Or(spelling.Suggest(name, names), fmt.Sprintf("; it has %.200s", fmt.Sprint(names)))
			errs = append(errs, &SettingError{key(name), "the connector declares none of this name" + hint})
		}
	}
	return errors.Join(errs...)
}

func (in Input) checkFuncs() error {
	switch {
	case in.collect == nil:
		return fmt.Errorf("input %s has no function; make it with NewInput, TimeInput, KeyedTimeInput, NumberInput or PositionInput", in.Name)
	case records.CheckType(in.recordType) != "":
		return fmt.Errorf("input %s: a record of the type %s %s", in.Name, in.recordType, records.CheckType(in.recordType))
	case in.identified != nil && (in.identified != in.recordType || in.identify == nil || !readsRanges(in.kind)):
		return fmt.Errorf("input %s: IdentifyBy needs an input with a time checkpoint, and a function of %s", in.Name, in.recordType)
	}
	return nil
}

func (in Input) check(cfg Config, outputs map[string]bool) error {
	if in.collect == nil {
		return in.checkFuncs()
	}
	errs := []error{checkSettings("the code's input "+in.Name+": ", in.Settings), in.checkFuncs()}
	if len(outputs) == 0 || in.Outputs != nil && len(in.Outputs) == 0 {
		errs = append(errs, fmt.Errorf("input %s has no output, so its records would be lost", in.Name))
	}
	for _, name := range in.Outputs {
		if !outputs[name] {
			errs = append(errs, fmt.Errorf("input %s: there is no output %q%s", in.Name, name, spelling.Suggest(name, slices.Sorted(maps.Keys(outputs)))))
		}
	}
	prefix, s := inputKey(in.Name)+".", settingsfile.Or(cfg.Inputs[in.Name], in.Settings)
	if s.Schedule == "" && cfg.InputDefaults.Schedule == "" {
		errs = append(errs, &SettingError{prefix + "Schedule", "missing; set it here or in the code"})
	}
	onlyFor := func(kind, key string, isSet bool) {
		if isSet && in.kind != kind && (kind != byTime || !readsRanges(in.kind)) {
			errs = append(errs, &SettingError{prefix + key, "has no effect, since this input's checkpoint is not a " + kind})
		}
	}
	onlyFor(byTime, "StartTime", s.StartTime != "")
	onlyFor(byTime, "SkipBefore", s.SkipBefore != "")
	onlyFor(byTime, "SettleSeconds", s.SettleSeconds != nil)
	onlyFor(byTime, "SplitSeconds", s.SplitSeconds != nil)
	onlyFor(byTime, "RecheckSeconds", s.RecheckSeconds != nil)
	onlyFor(byKeyedTime, "GroupSize", s.GroupSize != nil)
	onlyFor(byNumber, "StartNumber", s.StartNumber != nil)
	return errors.Join(errs...)
}
