package store

import (
	"context"
	"fmt"
	"slices"
)

const isRange = `grp = $1 AND range_from = $2 AND range_to = $3`

// AddRecheck plans the second read of a task's range. It keeps the fingerprints of the first.
func (t *Tx) AddRecheck(task Task, due Time, fingerprints []byte) {
	t.exec(`INSERT INTO sturdy_recheck (grp, range_from, range_to, token, due) VALUES ($1, $2, $3, $4, $5)`,
		task.Group, task.From, task.To, task.Token, due)
	if len(fingerprints) > 0 {
		t.exec(`INSERT INTO sturdy_fingerprints (token, list) VALUES ($1, $2)`, task.Token, fingerprints)
	}
}

var selectNextRecheck = fmt.Sprintf(`SELECT range_from, range_to, due FROM sturdy_recheck r WHERE grp = $1 AND NOT EXISTS
	(SELECT 1 FROM sturdy_task WHERE grp = $1 AND kind = %d AND range_from = r.range_from AND range_to = r.range_to)
	ORDER BY due LIMIT 1`, Recheck)

// NextRecheck returns a group's earliest recheck that has no task. If there is none, due is 0.
func (t *Tx) NextRecheck(group string) (r Range, due Time) {
	t.queryRow([]any{&r.From, &r.To, &due}, selectNextRecheck, group)
	return r, due
}

// Rechecks returns the ranges that a group has yet to recheck, in order.
func (t *Tx) Rechecks(group string) []Range {
	return queryAll(t, func(r *Range) []any { return []any{&r.From, &r.To} },
		`SELECT DISTINCT range_from, range_to FROM sturdy_recheck WHERE grp = $1 ORDER BY 1, 2`, group)
}

// Fingerprints returns the fingerprints of what was delivered for a task's range.
func (s *Store) Fingerprints(ctx context.Context, task Task) (fingerprints []byte, err error) {
	err = s.View(ctx, func(t *Tx) {
		fingerprints = slices.Concat(queryAll(t, oneColumn[[]byte], `SELECT list FROM sturdy_fingerprints
			WHERE token IN (SELECT token FROM sturdy_recheck WHERE `+isRange+`)`, task.Group, task.From, task.To)...)
	})
	return fingerprints, err
}

// CopyRechecks adds the rechecks of one group to another. The two share the fingerprints.
func (t *Tx) CopyRechecks(from, to string) {
	t.exec(`INSERT INTO sturdy_recheck (grp, range_from, range_to, token, due)
		SELECT $2, range_from, range_to, token, due FROM sturdy_recheck WHERE grp = $1 ON CONFLICT DO NOTHING`, from, to)
}

// PostponeRecheck changes when a range is rechecked.
func (t *Tx) PostponeRecheck(group string, r Range, due Time) {
	t.exec(`UPDATE sturdy_recheck SET due = $4 WHERE `+isRange, group, r.From, r.To, due)
}

// LimitRechecks makes each of a group's rechecks due no later than the given time.
func (t *Tx) LimitRechecks(group string, latest Time) {
	t.exec(`UPDATE sturdy_recheck SET due = $2 WHERE grp = $1 AND due > $2`, group, latest)
}

// DeleteRecheck deletes the recheck of a range, and its fingerprints unless another group needs them.
func (t *Tx) DeleteRecheck(group string, r Range) {
	for _, token := range queryAll(t, oneColumn[string], `DELETE FROM sturdy_recheck WHERE `+isRange+` RETURNING token`, group, r.From, r.To) {
		t.exec(`DELETE FROM sturdy_fingerprints WHERE token = $1 AND NOT EXISTS (SELECT 1 FROM sturdy_recheck WHERE token = $1)`, token)
	}
}
