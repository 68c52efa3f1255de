package jobs

import (
	"context"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// FakeDisk replaces what a SQLite store sees of its file system. Call it before Run.
func FakeDisk(n *Node, stat func() (free, size int64, err error)) {
	n.store.Disk.(*store.SQLiteDisk).Stat = stat
}

// CheckSpace runs one check of the store's room. Call it only on a node that does not run.
func CheckSpace(ctx context.Context, n *Node) error { return n.space.Check(ctx) }

// SampleBacklogs samples the backlogs now, however recent the last sample is.
func SampleBacklogs(ctx context.Context, n *Node) error { return n.sampleBacklogs(ctx, 0) }
