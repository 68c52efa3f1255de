package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// DB lets a test look at the tables, and do to them what a fault would.
func DB(n *Node) *sql.DB { return n.store.db }

// Driver lets a benchmark use River alone on the same store.
func Driver(n *Node) riverdriver.Driver[*sql.Tx] { return n.store.driver }

// ShiftClock puts the store's clock ahead, as one node sees it. It must precede Run.
func ShiftClock(n *Node, by time.Duration) {
	n.store.clock = fmt.Sprintf("(%s + %d)", n.store.clock, by.Milliseconds())
}

// Migrations are this release's.
var Migrations = migrations

// Migrate does to a store what a release with these migrations would, and then runs a script.
func Migrate(ctx context.Context, where Store, scripts []string, then string, args ...any) error {
	s, err := openStore(ctx, where, time.Minute, scripts)
	if err != nil {
		return err
	}
	defer s.close() //nolint:errcheck // the test opens it again
	_, err = s.db.ExecContext(ctx, then, args...)
	return err
}
