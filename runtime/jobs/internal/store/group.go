package store

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"
)

// A Group is a set of keys that are read together, and how far they have been read. An input that
// has a time checkpoint but no keys has a single group.
type Group struct {
	ID, Flow string
	// Size is the number of keys. Removed says that the input no longer lists them.
	Size    int
	Removed bool
	// Everything from Start to Head has been collected, except the Gaps. These include the ranges
	// that tasks are reading.
	Start, Head Time
	Gaps        Ranges
	Span
	// HeadFailures counts the failures in a row of reading the newest range.
	HeadFailures int
	// Suspect is set from when the group is cut out of a failing one until it is healthy after a success.
	Suspect bool
	// Error is the last error, and is set unless the group is Healthy.
	Health  Health
	Error   string
	ErrorAt Time
	// Next is the kind of read that the group may need next, or 0. RecheckDue is when its next
	// recheck can start, or 0. They only tell where to look for work.
	Next       Kind
	RecheckDue Time
}

// A Span is what a group has learnt about the length of range that its source can return.
type Span struct {
	// Length is the length of the next range, or 0 for the default. Proven is the longest that has succeeded.
	Length, Proven time.Duration
	// Streak counts successes until Length grows, and Failures counts failures until it shrinks.
	Streak, Failures int
}

// Health says whether a group has failures to make up for. It is stored as a number.
type Health int

// The values of Health.
const (
	Healthy Health = iota
	Failing
	GaveUp
)

// Checkpoint returns the time before which everything has been collected.
func (g *Group) Checkpoint() Time {
	if len(g.Gaps) > 0 {
		return g.Gaps[0].From
	}
	return g.Head
}

// HasWork reports whether a range is being read, or is yet to be read in the current run.
func (g *Group) HasWork() bool { return len(g.Gaps) > 0 || g.Next != 0 }

// A Range is the time from From up to To, without To.
type Range struct{ From, To Time }

// Duration returns the length of the range.
func (r Range) Duration() time.Duration { return r.To.Sub(r.From) }

// Ranges are in order, and neither overlap nor touch.
type Ranges []Range

// Value implements [driver.Valuer].
func (r Ranges) Value() (driver.Value, error) {
	if len(r) == 0 {
		return "", nil
	}
	text, err := json.Marshal([]Range(r))
	return string(text), err
}

// Scan implements [database/sql.Scanner].
func (r *Ranges) Scan(value any) error {
	if text, _ := value.(string); text != "" {
		return json.Unmarshal([]byte(text), (*[]Range)(r))
	}
	return nil
}

var groups = newTable("sturdy_group", `id, flow, size, removed, start, head, gaps, checkpoint, span, proven, streak, span_failures,
	head_failures, suspect, health, error, error_at, next, recheck_due`)

func (g *Group) fields() []any {
	return []any{&g.ID, &g.Flow, &g.Size, &g.Removed, &g.Start, &g.Head, &g.Gaps, new(g.Checkpoint()), &g.Length, &g.Proven, &g.Streak,
		&g.Failures, &g.HeadFailures, &g.Suspect, &g.Health, &g.Error, &g.ErrorAt, &g.Next, &g.RecheckDue}
}

func (t *Tx) group(condition string, args ...any) (g Group, found bool) {
	found = t.queryRow(g.fields(), groups.selectWhere+condition, args...)
	return g, found
}

// Group returns the group with an ID.
func (t *Tx) Group(id string) (Group, bool) { return t.group(`id = $1`, id) }

// Groups returns all the groups of an input.
func (t *Tx) Groups(flow string) []Group {
	return queryAll(t, (*Group).fields, groups.selectWhere+`flow = $1`, flow)
}

// NextGroup returns the group that is furthest behind, of those whose Next is the given kind.
func (t *Tx) NextGroup(flow string, kind Kind) (Group, bool) {
	return t.group(`flow = $1 AND next = $2 ORDER BY head LIMIT 1`, flow, kind)
}

// NextGroupToRecheck returns the group with the earliest RecheckDue.
func (t *Tx) NextGroupToRecheck(flow string) (Group, bool) {
	return t.group(`flow = $1 AND recheck_due > 0 ORDER BY recheck_due LIMIT 1`, flow)
}

// GroupsToResize returns the groups that are larger than size, and the smaller ones that are idle
// and have nothing left to collect. The largest come first.
func (t *Tx) GroupsToResize(flow string, size int) []Group {
	return queryAll(t, (*Group).fields, groups.selectWhere+`flow = $1 AND NOT removed AND (size > $2 OR size < $2 AND health = 0
		AND gaps = '' AND NOT EXISTS (SELECT 1 FROM sturdy_task WHERE grp = sturdy_group.id)) ORDER BY size DESC`, flow, size)
}

// WakeGroups sets Next in every group that is not removed, as if each needed its newest range.
func (t *Tx) WakeGroups(flow string) {
	t.exec(fmt.Sprintf(`UPDATE sturdy_group SET next = CASE head_failures WHEN 0 THEN %d ELSE %d END WHERE flow = $1 AND NOT removed`,
		ReadNew, RetryNew), flow)
}

// SaveGroup overwrites a group that exists.
func (t *Tx) SaveGroup(g *Group) { t.exec(groups.update, g.fields()...) }

// InsertGroup gives a group a new ID and its keys, and inserts it.
func (t *Tx) InsertGroup(g *Group, keys []string) {
	g.ID, g.Size = NewID(), len(keys)
	t.exec(groups.insert, g.fields()...)
	if len(keys) > 0 {
		t.exec(`INSERT INTO sturdy_keys (grp, list) VALUES ($1, $2)`, g.ID, keyList(keys).bytes())
	}
}

// DeleteGroup deletes a group with its keys and tasks. Its rechecks must have been copied to other groups.
func (t *Tx) DeleteGroup(id string) {
	t.exec(`DELETE FROM sturdy_group WHERE id = $1`, id)
	for _, table := range []string{"sturdy_keys", "sturdy_task", "sturdy_recheck"} {
		t.exec(`DELETE FROM `+table+` WHERE grp = $1`, id)
	}
}

// A keyList is the stored form of a group's keys.
type keyList []string

func (k keyList) bytes() (list []byte) {
	for _, key := range k {
		list = append(binary.AppendUvarint(list, uint64(len(key))), key...)
	}
	return list
}

// Scan implements [database/sql.Scanner]. The keys share one allocation.
func (k *keyList) Scan(value any) error {
	list, _ := value.([]byte)
	if size, _ := binary.Uvarint(list); size < uint64(len(list)) { // the other keys are likely about as long
		*k = make(keyList, 0, uint64(len(list))/(max(size, 8)+1))
	}
	for text := string(list); len(list) > 0; {
		size, used := binary.Uvarint(list)
		if used <= 0 || size > uint64(len(list)-used) {
			return errors.New("the keys of a group are damaged")
		}
		end := used + int(size) //nolint:gosec // it is at most the length of list
		*k, list, text = append(*k, text[used:end]), list[end:], text[end:]
	}
	return nil
}

// Keys returns the keys of a group, sorted.
func (t *Tx) Keys(group string) []string {
	var keys keyList
	t.queryRow([]any{&keys}, `SELECT list FROM sturdy_keys WHERE grp = $1`, group)
	return keys
}

// GroupsWithKeys yields each group of a keyed input with its keys. The loop must not use the transaction.
func (t *Tx) GroupsWithKeys(flow string) iter.Seq2[Group, []string] {
	type row struct {
		Group
		keys keyList
	}
	return func(yield func(Group, []string) bool) {
		for r := range query(t, func(r *row) []any { return append(r.fields(), &r.keys) },
			`SELECT g.*, list FROM (`+groups.selectWhere+`flow = $1) AS g JOIN sturdy_keys ON grp = g.id`, flow) {
			if !yield(r.Group, r.keys) {
				return
			}
		}
	}
}

// A GroupTotal sums up an input's groups that are in the same condition.
type GroupTotal struct {
	Flow    string
	Removed bool
	Health  Health
	HasWork bool
	Keys    int
	// Checkpoint is the earliest of their checkpoints.
	Checkpoint Time
}

// GroupTotals returns the totals of all inputs, by flow.
func (t *Tx) GroupTotals() map[string][]GroupTotal {
	fields := func(g *GroupTotal) []any {
		return []any{&g.Flow, &g.Removed, &g.Health, &g.HasWork, &g.Keys, &g.Checkpoint}
	}
	byFlow := map[string][]GroupTotal{}
	for total := range query(t, fields, `SELECT flow, removed, health, gaps <> '' OR next <> 0, sum(size), min(checkpoint) FROM sturdy_group GROUP BY 1, 2, 3, 4`) {
		byFlow[total.Flow] = append(byFlow[total.Flow], total)
	}
	return byFlow
}
