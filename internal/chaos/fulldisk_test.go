//go:build chaos && linux

package chaos

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
	"github.com/sturdy/sturdy/runtime/jobs"
)

const (
	megabyte = 1_000_000
	diskSize = 96 * megabyte
	// A record is random, so that PostgreSQL cannot compress it, and takes 10 kB as JSON.
	recordNoise   = 7500
	recordsPerRun = 300
	// firstRecords fit on the disk, and allRecords are more than it holds.
	firstRecords = 6 * recordsPerRun
	allRecords   = 50 * recordsPerRun
)

func TestNothingIsLostOnAFullDisk(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		disk := mountSmallDisk(t)
		(&fullDisk{T: t, name: "sqlite", disk: disk, location: filepath.Join(disk, "jobs.db")}).run()
	})
	t.Run("postgres", func(t *testing.T) {
		disk := mountSmallDisk(t)
		(&fullDisk{T: t, name: "postgres", disk: disk, location: newDatabaseOn(t, disk)}).run()
	})
}

func mountSmallDisk(t *testing.T) string {
	// t.TempDir would not be accessible to PostgreSQL's user.
	dir, err := os.MkdirTemp("", "sturdy-disk")
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, os.Remove(dir)) })
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%d", diskSize)); err != nil {
		t.Fatalf("mounting a tmpfs: %v; run this test as root, or in a container that may mount", err)
	}
	t.Cleanup(func() { expect.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// newDatabaseOn puts a whole database on the disk, with its catalogs. The server's write-ahead log
// stays elsewhere, because PostgreSQL shuts down if it cannot write that.
func newDatabaseOn(t *testing.T, disk string) (url string) {
	server := servers.StartPostgres(t)
	admin, err := sql.Open("pgx", server.URL)
	expect.NoError(t, err)
	defer admin.Close()
	var dataDir string
	expect.NoError(t, admin.QueryRow(`SHOW data_directory`).Scan(&dataDir))
	info, err := os.Stat(dataDir)
	expect.NoError(t, err)
	owner, dir := info.Sys().(*syscall.Stat_t), filepath.Join(disk, "tablespace")
	expect.NoError(t, errors.Join(os.Mkdir(dir, 0o700), os.Chown(dir, int(owner.Uid), int(owner.Gid))))
	for _, statement := range []string{`CREATE TABLESPACE small LOCATION '` + dir + `'`, `CREATE DATABASE jobs TABLESPACE small`} {
		_, err := admin.Exec(statement)
		expect.NoError(t, err)
	}
	return strings.Replace(server.URL, "/postgres?", "/jobs?", 1)
}

// A fullDisk is the test on one store. Its node runs in this process.
type fullDisk struct {
	*testing.T
	name, disk, location string
	node                 *jobs.Node
	stop                 func()

	// available is the number of records that the source has.
	available  atomic.Int64
	outputDown atomic.Bool
	received   [allRecords + 1]atomic.Int32
}

type noisyRecord struct {
	Number int64
	Noise  []byte
}

func (t *fullDisk) run() {
	// Something else fills the disk to the last byte while the connector is stopped.
	t.outputDown.Store(true)
	t.available.Store(firstRecords)
	t.start()
	t.await("there is a backlog", func(s jobs.Status) bool { return s.Outputs[0].Pending.Records == firstRecords })
	t.stop()
	idle := t.free() + firstRecords*10_000
	removeFiller := t.fill()
	t.available.Store(allRecords)
	t.start()
	t.await("the inputs pause", isPaused)
	t.outputDown.Store(false)
	t.await("the backlog drains on the full disk", func(jobs.Status) bool { return t.missing(firstRecords) == 0 })

	// The backlog fills the disk, and then something else takes what is left, again and again.
	t.outputDown.Store(true)
	removeFiller()
	backlog := t.await("the backlog fills the disk", func(s jobs.Status) bool {
		return isPaused(s) && s.Outputs[0].Pending.Records*10_000 > diskSize/2
	}).Outputs[0].Pending
	freeAtPause := t.free()
	t.stop()
	removeFiller = t.fill()
	t.start()
	t.await("the inputs are still paused", isPaused)
	t.fill() // takes whatever the connector has set free
	t.stop()
	t.fill()
	t.start()
	t.outputDown.Store(false)
	t.await("every record arrives", func(jobs.Status) bool { return t.missing(allRecords) == 0 })

	removeFiller()
	s := t.await("the space comes back", func(s jobs.Status) bool { return !isPaused(s) && t.free() > idle-8*megabyte })
	t.stop()
	expect.Equal(t, "the input's last error", s.Inputs[0].LastError, "")
	expect.Equal(t, "batches given up", s.Outputs[0].Failed.Batches, 0)
	fmt.Printf("full disk: store=%s disk=%dMB records=%d lost=%d backlog_at_pause=%d free_at_pause=%dMB free_at_end=%dMB\n",
		t.name, diskSize/megabyte, allRecords, t.missing(allRecords), backlog.Records, freeAtPause/megabyte, t.free()/megabyte)
}

func isPaused(s jobs.Status) bool { return s.InputsPaused != "" }

// start opens and runs a node. Its input has no retries, so a pause that used one would show.
func (t *fullDisk) start() {
	t.Helper()
	cfg, err := jobs.ParseConfig(fmt.Appendf(nil, `{"Jobs": {"Store": %q, "TakeoverSeconds": 1,
		"Inputs": {"in": {"Retry": false}}, "Outputs": {"out": {"MaxRetries": 10000, "BackoffSeconds": 0.2}}}}`, t.location))
	expect.NoError(t, err)
	t.node, err = jobs.Open(t.Context(), cfg, jobs.Connector{
		Name: "test", Inputs: []jobs.Input{jobs.NumberInput("in", "100ms", t.collect)}, Outputs: []jobs.Output{{Name: "out", Send: t.send}},
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	expect.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	node, ended := t.node, make(chan error)
	go func() { ended <- node.Run(ctx) }()
	t.stop = sync.OnceFunc(func() {
		cancel()
		expect.NoError(t, errors.Join(<-ended, node.Close()))
	})
	t.Cleanup(t.stop)
}

func (t *fullDisk) collect(_ context.Context, last int64, emit jobs.Emit[noisyRecord]) (int64, error) {
	end, noise := min(last+recordsPerRun, t.available.Load()), make([]byte, recordNoise)
	for number := last + 1; number <= end; number++ {
		_, _ = rand.Read(noise) // it never fails
		if err := emit(noisyRecord{number, noise}); err != nil {
			return 0, err
		}
	}
	return end, nil
}

func (t *fullDisk) send(_ context.Context, b jobs.Batch) error {
	if t.outputDown.Load() {
		return errors.New("the output is down")
	}
	records, err := jobs.Records[noisyRecord](b)
	for _, r := range records {
		if len(r.Noise) == recordNoise {
			t.received[r.Number].Add(1)
		}
	}
	return err
}

// missing counts the records up to a number that have not arrived.
func (t *fullDisk) missing(last int) (count int) {
	for number := 1; number <= last; number++ {
		if t.received[number].Load() == 0 {
			count++
		}
	}
	return count
}

func (t *fullDisk) await(what string, holds func(jobs.Status) bool) (s jobs.Status) {
	t.Helper()
	expect.Eventually(t, what, func() bool {
		var err error
		s, err = t.node.Status(t.Context())
		return err == nil && holds(s)
	})
	return s
}

func (t *fullDisk) free() int64 {
	var fs syscall.Statfs_t
	expect.NoError(t, syscall.Statfs(t.disk, &fs))
	return int64(fs.Bavail) * int64(fs.Bsize) //nolint:unconvert // the types differ between platforms
}

// fill takes every byte that is free on the disk.
func (t *fullDisk) fill() (remove func()) {
	filler, err := os.OpenFile(filepath.Join(t.disk, "filler"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	expect.NoError(t, err)
	defer filler.Close()
	if _, err = io.CopyN(filler, rand.Reader, 2*diskSize); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	return func() { expect.NoError(t, os.Remove(filler.Name())) }
}
