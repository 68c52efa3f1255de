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
	"github.com/sturdy/sturdy/runtime/source"
)

// A Connector declares what is collected and where it goes. All the nodes of a
// cluster declare the same.
type Connector struct {
	// Name is required, and follows the rule of [Input.Name]. A store belongs to the name
	// that first opens it, so that two connectors cannot take each other's records.
	Name    string
	Inputs  []Input
	Outputs []Output
	// Sources are those whose limits and breakers [Node.Status] reports, by any name.
	Sources map[string]*source.Source
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
	// OnExhausted is called when a job is given up, on the node that made its last
	// attempt and after the store has recorded it. It may be called concurrently.
	OnExhausted func(context.Context, Exhausted)
}

// Exhausted describes a job that has run out of retries, or whose error gets none.
type Exhausted struct {
	// Input is the input that failed, or the one that collected the batch.
	Input string
	// From and To are the range of a [TimeInput], which its next run tries again.
	From, To time.Time
	// Output and Batch are set if sending failed. The batch is kept for [Node.Resend].
	Output, Batch string
	Attempts      int
	Err           error
}

// Names end up in River's queue names, in batch ids and so in file names.
var validName = regexp.MustCompile(`^[a-z0-9]+([-_][a-z0-9]+)*$`)

const longestName = 50

// declare checks the connector against the configuration, and gives n its flows.
func (n *Node) declare(cfg Config, c Connector) error {
	errs := []error{cfg.check(), checkName("Connector.Name", c.Name, nil)}
	var inputs, outputs []string
	for _, out := range c.Outputs {
		errs = append(errs, checkName("output", out.Name, outputs), out.Settings.check("the code's output "+out.Name+": "))
		if outputs = append(outputs, out.Name); out.Send == nil {
			errs = append(errs, fmt.Errorf("output %s has no Send function", out.Name))
		}
	}
	for _, in := range c.Inputs {
		errs = append(errs, checkName("input", in.Name, inputs), in.check(cfg.Inputs[in.Name], outputs))
		inputs = append(inputs, in.Name)
	}
	if len(c.Inputs)+len(c.Outputs) == 0 {
		errs = append(errs, errors.New("the connector declares no inputs and no outputs"))
	}
	for name, s := range c.Sources {
		if s == nil {
			errs = append(errs, fmt.Errorf("source %s is nil", name))
		}
	}
	errs = append(errs, checkDeclared(cfg.Inputs, inputs, inputsKey), checkDeclared(cfg.Outputs, outputs, outputsKey))
	if err := errors.Join(errs...); err != nil {
		return err
	}

	for _, out := range c.Outputs {
		s := settingsfile.Or(settingsfile.Or(cfg.Outputs[out.Name], out.Settings), outputDefaults())
		retry := cfg.Outputs[out.Name].over(out.Settings.over(outputDefaults().RetrySettings))
		n.outputs = append(n.outputs, &sender{newFlow(n, "output", out.Name, retry, *s.TimeoutSeconds), out.Send})
	}
	for _, in := range c.Inputs {
		s := settingsfile.Or(settingsfile.Or(cfg.Inputs[in.Name], in.Settings), inputDefaults())
		retry := cfg.Inputs[in.Name].over(in.Settings.over(inputDefaults().RetrySettings))
		when, _ := parseSchedule(s.Schedule) // checked above
		collector := &collector{newFlow(n, "input", in.Name, retry, *s.TimeoutSeconds), in.kind, in.collect, s, when, nil}
		for _, out := range n.outputs {
			if in.Outputs == nil || slices.Contains(in.Outputs, out.name) {
				collector.outputs = append(collector.outputs, out)
			}
		}
		n.inputs = append(n.inputs, collector)
	}
	return nil
}

func checkName(what, name string, taken []string) error {
	if !validName.MatchString(name) || len(name) > longestName {
		return fmt.Errorf("%s %q: want a name of up to %d lower-case letters and digits, with single hyphens or underscores between them", what, name, longestName)
	}
	if slices.Contains(taken, name) {
		return fmt.Errorf("%s %s is declared twice", what, name)
	}
	return nil
}

func checkDeclared[S any](configured map[string]S, declared []string, key func(string) string) error {
	var p problems
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if !slices.Contains(declared, name) {
			p.add(key(name), "the connector declares none of this name"+cmp.Or(spelling.Suggest(name, declared), fmt.Sprintf("; it has %v", declared)))
		}
	}
	return p.err()
}

func (in Input) check(configured InputSettings, outputs []string) error {
	if in.collect == nil {
		return fmt.Errorf("input %s has no function; make it with NewInput, TimeInput, NumberInput or PositionInput", in.Name)
	}
	errs := []error{in.Settings.check("the code's input " + in.Name + ": ")}
	if problem := checkRecordType(in.record); problem != "" {
		errs = append(errs, fmt.Errorf("input %s: a record of the type %s %s", in.Name, in.record, problem))
	}
	if len(outputs) == 0 || in.Outputs != nil && len(in.Outputs) == 0 {
		errs = append(errs, fmt.Errorf("input %s has no output, so its records would be lost", in.Name))
	}
	for _, name := range in.Outputs {
		if !slices.Contains(outputs, name) {
			errs = append(errs, fmt.Errorf("input %s: there is no output %q%s", in.Name, name, spelling.Suggest(name, outputs)))
		}
	}
	p, s := problems{prefix: inputsKey(in.Name) + "."}, settingsfile.Or(configured, in.Settings)
	if s.Schedule == "" {
		p.add("Schedule", "missing; set it here or in the code")
	}
	onlyFor := func(k kind, key string, isSet bool) {
		if isSet && in.kind != k {
			p.add(key, fmt.Sprintf("has no effect, since this input's checkpoint is not a %s", k))
		}
	}
	onlyFor(byTime, "StartTime", s.StartTime != "")
	onlyFor(byTime, "SettleSeconds", s.SettleSeconds != nil)
	onlyFor(byTime, "SplitSeconds", s.SplitSeconds != nil)
	onlyFor(byNumber, "StartNumber", s.StartNumber != nil)
	return errors.Join(append(errs, p.err())...)
}
