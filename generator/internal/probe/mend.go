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
}

// checkAndMend checks all responses, corrects the model, and repeats that until nothing changes. One
// correction can uncover further mismatches inside a value, and a new type can refuse values that
// the old one accepted. Each round adds those values to the evidence, so the types only get wider.
func (p *Probe) checkAndMend(ctx context.Context) error {
	const maxRounds = 100
	c, err := p.newChecker()
	if err != nil {
		return err
	}
	defer c.conn.Close()
	mends, found := map[*relax.Target]*mend{}, map[string]*Mismatch{}
	var order []string
	var problems []problem
	for round, changed := 0, true; changed && ctx.Err() == nil; round++ {
		c.types, problems = responseTypes{}, nil
		for _, r := range p.responses {
			problems = append(problems, c.check(ctx, r, nil)...)
		}
		for _, problem := range problems {
			// A value that only the probe's own choice of type refuses is no mismatch with the spec.
			if m := mends[problem.target]; m == nil || m.change.Type == nil || problem.absent {
				order = addMismatch(found, order, problem)
			}
		}
		changed = round < maxRounds && c.mend(mends, problems)
	}
	c.noteUndeclared(ctx)
	p.finishReport(mends, problems, found, order)
	return ctx.Err()
}

func (p problem) subject() string {
	if p.target != nil {
		return p.target.Key
	}
	return p.op.Name
}

func addMismatch(found map[string]*Mismatch, order []string, p problem) []string {
	key := p.subject() + "\n" + p.Err.Error()
	m := found[key]
	if m == nil {
		m = &Mismatch{Subject: p.subject(), Problem: strings.ReplaceAll(p.Err.Error(), "\n", ": "), Corrected: p.target != nil}
		if p.Count = 0; p.Path != "" {
			m.Problem = p.Mismatch.String()
		}
		found[key], order = m, append(order, key)
	}
	if m.FailsCall = m.FailsCall || p.status/100 == 2; !slices.Contains(m.Operations, p.op.Name) {
		m.Operations = append(m.Operations, p.op.Name)
	}
	return order
}

func (p *Probe) finishReport(mends map[*relax.Target]*mend, left []problem, found map[string]*Mismatch, order []string) {
	for _, problem := range left {
		order = addMismatch(found, order, problem)
		found[problem.subject()+"\n"+problem.Err.Error()].Corrected = false
	}
	for _, key := range order {
		p.report.Mismatches = append(p.report.Mismatches, *found[key])
	}
	for target, m := range mends {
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
func (c *checker) mend(mends map[*relax.Target]*mend, problems []problem) (changed bool) {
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
		if c.optionalHelps(p) {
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
		sum := relax.Change{Optional: m.change.Optional || change.Optional, Type: cmp.Or(change.Type, m.change.Type)}
		if (sum.Optional != m.change.Optional || !sum.Type.Equal(m.change.Type)) && target.Apply(change) == nil {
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

var errorKey = regexp.MustCompile(`(?i)^(errors?|error_?(code|message|msg|description)|message|msg|details?|fault|exception|reason)$`)

// looksLikeAnError recognises a success such as {"message": "licence expired"} in place of the declared
// object. To change the result's type would make the client take every such failure for data.
func (p problem) looksLikeAnError() bool {
	if p.Field != "" || p.status/100 != 2 {
		return false
	}
	value, _ := wire.ParseValue(p.value) // the zero Value is no object
	fields, _ := value.AsObject()
	return len(fields) <= 3 && slices.ContainsFunc(slices.Collect(maps.Keys(fields)), errorKey.MatchString)
}

// reason describes a problem by the kinds of JSON involved, and never by its data.
func (p problem) reason(declared *model.Type) string {
	value, _ := wire.ParseValue(p.value)
	switch {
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
