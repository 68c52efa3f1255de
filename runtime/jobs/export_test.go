package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/riverqueue/river/riverdriver"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// DB lets a test inspect the tables, and damage them.
func DB(n *Node) *sql.DB { return n.store.DB }

// Driver lets a benchmark use River alone on the same store.
func Driver(n *Node) riverdriver.Driver[*sql.Tx] { return n.store.Driver }

// ShiftClock puts the store's clock ahead for one node. Call it before Run.
func ShiftClock(n *Node, by time.Duration) {
	n.store.Clock = fmt.Sprintf("(%s + %d)", n.store.Clock, by.Milliseconds())
}

// Age makes a node look as if it had been opened earlier. Call it before Run.
func Age(n *Node, by time.Duration) { n.opened = n.opened.Add(-by) }

// ScheduleOnce runs one whole pass of the scheduler. Once it has returned, a test knows that the
// scheduler has had its chance to start a run or to take over a task.
func ScheduleOnce(ctx context.Context, n *Node) error { return n.scheduleOnce(ctx, true, true) }

// IsStopping reports whether the node has seen the end of Run's context.
func IsStopping(n *Node) bool { return n.stopping.Load() }

// Migrations returns the migration scripts of this release.
var Migrations = store.Migrations

// Migrate migrates a store as a release with these scripts would, and then runs a statement.
func Migrate(ctx context.Context, location Store, scripts []string, statement string, args ...any) error {
	s, err := location.open(ctx, time.Minute, scripts)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	_, err = s.DB.ExecContext(ctx, statement, args...)
	return err
}
