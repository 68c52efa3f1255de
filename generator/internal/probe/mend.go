package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/relax"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/dynamic"
)

// A mend is the correction of one target, with the evidence for it.
type mend struct {
	declared *model.Type // the target's type before the probe
	// values are those that the target has refused, in any round.
	values  []wire.Value
	change  relax.Change
	reasons []string
	// keepsName is set once the server has been seen to spell the field in two ways.
	keepsName bool
}

// A mender corrects the model for the problems that its checker finds.
type mender struct {
	*checker
	mends map[*relax.Target]*mend
	// found holds the mismatches of all rounds, by their subject and cause.
	found map[string]*Mismatch
	left  []problem // those of the last round
}

func (p *Probe) newMender() (*mender, error) {
	c, err := p.newChecker()
	return &mender{checker: c, mends: map[*relax.Target]*mend{}, found: map[string]*Mismatch{}}, err
}

// mendAll checks all responses, corrects the model, and repeats that until nothing changes. One
// correction can uncover further mismatches inside a value, and a new type can refuse values that
// the old one accepted. Each round adds those values to the evidence, so the types only get wider.
func (c *mender) mendAll(ctx context.Context) {
	const maxRounds = 100
	for round, changed := 0, true; changed && ctx.Err() == nil; round++ {
		c.types, c.operations, c.left = responseTypes{}, map[*model.Operation]*source.Operation{}, nil
		for _, r := range c.responses {
			c.left = append(c.left, c.check(ctx, r, nil)...)
		}
		c.left = c.withDeclaredNames(c.left)
		for _, problem := range c.left {
			// A value that only the probe's own choice of type refuses is no mismatch with the spec.
			if m := c.mends[problem.target]; m == nil || m.change.Type == nil || problem.absent {
				c.addMismatch(problem)
			}
		}
		changed = round < maxRounds && c.mend(c.left)
	}
}

// withDeclaredNames handles the fields that the server spells in two ways. Such a field keeps its
// declared name, so a response with the other spelling simply lacks it.
func (c *mender) withDeclaredNames(problems []problem) (kept []problem) {
	for _, p := range problems {
		if m := c.mends[p.target]; p.isRespelled() && m != nil && m.keepsName {
			delete(c.found, p.key())
			m.reasons = slices.DeleteFunc(m.reasons, func(r string) bool { return strings.HasPrefix(r, respelledReason) })
			if !p.target.IsRequired() {
				continue
			}
			p.Err, p.value, p.absent = dynamic.ErrMissing, "", true
		}
		kept = append(kept, p)
	}
	return kept
}

const respelledReason = "spelled differently"

// key is the same for problems that the report shows as one.
func (p problem) key() string { return p.subject() + "\n" + p.Err.Error() }

func (p problem) isRespelled() bool { return errors.Is(p.Err, dynamic.ErrRespelled) }

func (p problem) subject() string {
	if p.target != nil {
		return p.target.Key
	}
	return p.op.Name
}

func (c *mender) addMismatch(p problem) *Mismatch {
	key := p.key()
	m := c.found[key]
	if m == nil {
		m = &Mismatch{Subject: p.subject(), Problem: strings.ReplaceAll(p.Err.Error(), "\n", ": "), Corrected: p.target != nil}
		if p.Count = 0; p.Path != "" {
			m.Problem = p.String()
		}
		if errors.Is(p.Err, dynamic.ErrUnicode) {
			m.Problem += "; the server must name its charset in Content-Type"
		}
		c.found[key] = m
	}
	if m.FailsCall = m.FailsCall || p.status/100 == 2; !slices.Contains(m.Operations, p.op.Name) {
		m.Operations = append(m.Operations, p.op.Name)
	}
	return m
}

func (c *mender) finishReport(ctx context.Context) {
	c.noteUndeclared(ctx)
	for _, problem := range c.left {
		c.addMismatch(problem).Corrected = false
	}
	p := c.Probe
	for _, key := range slices.Sorted(maps.Keys(c.found)) {
		p.report.Mismatches = append(p.report.Mismatches, *c.found[key])
	}
	for target, m := range c.mends {
		if m.change != (relax.Change{}) {
			p.report.Corrections = append(p.report.Corrections, Correction{target.Key, target.Applied.String(), strings.Join(m.reasons, "; ")})
		}
	}
	slices.SortFunc(p.report.Corrections, func(a, b Correction) int { return cmp.Compare(a.Key, b.Key) })
	operations := map[*model.Operation]bool{}
	for _, r := range p.responses {
		if r.status/100 == 2 {
			operations[r.op] = true
			p.report.Responses++
		}
	}
	p.report.Operations = len(operations)
}

// mend applies the smallest change that each problem calls for, and reports whether any was new.
func (c *mender) mend(problems []problem) (changed bool) {
	mends := c.mends
	const valuesPerRound = 50
	var targets []*relax.Target
	wanted, added := map[*relax.Target]relax.Change{}, map[*relax.Target]int{}
	for _, p := range problems {
		if p.target == nil || p.looksLikeAnError() {
			continue
		}
		m := mends[p.target]
		if m == nil {
			m = &mend{declared: p.target.Type()}
			mends[p.target] = m
		}
		change, seen := wanted[p.target]
		if !seen {
			targets = append(targets, p.target)
		}
		if reason := p.reason(m.declared); m.change.Type == nil || p.absent {
			m.addReason(reason, p.op.Name)
		}
		if p.isRespelled() {
			name, _ := wire.ParseValue(p.value)
			change.Name, _ = name.AsString()
		} else if c.optionalHelps(p) {
			change.Optional = true
		} else if value, err := wire.ParseValue(p.value); err == nil && added[p.target] < valuesPerRound {
			m.values = append(m.values, value)
			added[p.target]++
		}
		wanted[p.target] = change
	}
	// All types are chosen before the model changes, because c.types is built from the model lazily.
	for _, target := range targets {
		if change := wanted[target]; added[target] > 0 {
			change.Type = c.fitTarget(target, mends[target])
			wanted[target] = change
		}
	}
	for _, target := range targets {
		m, change := mends[target], wanted[target]
		if change.Name != "" && (target.Applied.Name != "" || !plainName.MatchString(change.Name)) {
			if change.Name, m.keepsName, changed = "", true, true; m.change.Name != "" {
				target.RestoreName()
				m.change.Name = ""
			}
		}
		if sum := m.change.Then(change); sum.String() != m.change.String() && target.Apply(change) == nil {
			m.change, changed = sum, true
		}
	}
	return changed
}

// optionalHelps reports whether making the target optional is enough. An optional number, time or
// boolean takes "" for absent.
func (c *checker) optionalHelps(p problem) bool {
	if p.target.IsExtra() {
		return p.absent && p.value == ""
	}
	isScalar := p.target.Type().Kind == model.Builtin || p.target.Type().Is(model.Enum)
	return p.absent || p.value == `""` && p.Field != "" && isScalar && !p.target.Applied.Optional
}

var plainName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

var errorKey = regexp.MustCompile(`(?i)^(errors?|error_?(code|message|msg|description)|message|msg|details?|fault|exception|reason)$`)

// looksLikeAnError recognises a success with a message in place of declared data, such as "Service is
// starting" or [{"error": "denied"}]. To change the type would make the client take such failures for data.
func (p problem) looksLikeAnError() bool {
	value, _ := wire.ParseValue(p.value) // the zero Value is no message
	switch {
	case p.status/100 != 2:
		return false
	case p.Field == "" && value.Kind() == wire.KindString:
		return strings.Contains(value.String(), " ")
	case p.Field != "" && (!errors.Is(p.Err, dynamic.ErrUnrelated) || p.target.Type().Item() == nil):
		return false
	}
	values := []wire.Value{value}
	if value.Kind() == wire.KindArray && errors.Is(p.Err, dynamic.ErrUnrelated) {
		values = elements(values)
	}
	return slices.ContainsFunc(values, func(v wire.Value) bool {
		fields, _ := v.AsObject()
		return len(fields) <= 3 && slices.ContainsFunc(slices.Collect(maps.Keys(fields)), errorKey.MatchString)
	})
}

// reason describes a problem by the kinds of JSON involved, and never by its data.
func (p problem) reason(declared *model.Type) string {
	value, _ := wire.ParseValue(p.value)
	switch {
	case p.isRespelled():
		return respelledReason
	case errors.Is(p.Err, errNoResult):
		return "null or empty"
	case p.value == "":
		return "missing"
	case p.value == "null":
		return "null"
	case p.value == `""`:
		return "an empty string"
	case errors.Is(p.Err, dynamic.ErrNoZone):
		return "a time without a zone (to keep time.Time, delete this line and set TimeZone in the connection)"
	case errors.Is(p.Err, dynamic.ErrUnrelated):
		return "an object with none of the declared fields"
	}
	return fmt.Sprintf("a JSON %s that %s cannot hold", value.Kind(), declared)
}

func (m *mend) addReason(reason, operation string) {
	const most = 3
	if len(m.reasons) < most && !slices.ContainsFunc(m.reasons, func(r string) bool { return strings.HasPrefix(r, reason+", in ") }) {
		m.reasons = append(m.reasons, reason+", in "+operation)
	}
}
