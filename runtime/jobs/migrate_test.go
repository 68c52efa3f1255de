package jobs_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestReleasedMigrationsNeverChange(t *testing.T) {
	released := []string{"7a183bdc86f6bfe6"}
	for i, want := range released {
		script := strings.ReplaceAll(jobs.Migrations()[i], "\r\n", "\n")
		expect.Equal(t, fmt.Sprintf("the hash of migrations/%d.sql", i+1), fmt.Sprintf("%.8x", sha256.Sum256([]byte(script))), want)
	}
}

func TestStoreOfFormat1OpensWithAllItsData(t *testing.T) {
	f := newFixture(t)
	rows, err := os.ReadFile("testdata/format-1.sql")
	expect.NoError(f, err)
	first := jobs.Migrations()[:1]
	expect.NoError(f, jobs.Migrate(t.Context(), f.store, first, string(rows)))
	const midnight = 1767225600
	for token, from := range map[string]int{"eeeeeeeeeeeeeeee": midnight, "ffffffffffffffff": midnight + 7200} {
		expect.NoError(f, jobs.Migrate(t.Context(), f.store, first, `INSERT INTO sturdy_batch (id, token, records, lines) VALUES ($1, $2, 1, $3)`,
			"in-20260101-030100-"+token+"-0000001", token, fmt.Appendf(nil, "{\"From\":%d,\"To\":%d}\n", from, from+3600)))
	}

	n := f.open(``, spanInput(succeed))
	s := n.status()
	in, out := s.Inputs[0], s.Outputs[0]
	expect.Equal(t, "input", fmt.Sprintln(in.State, in.Checkpoint, in.Attempt, in.MaxAttempts, in.LastError, outcomes(in.Activity)),
		"parked 2026-01-01T01:00:00Z 3 7 the source is down [parked]\n")
	expect.Equal(t, "output", fmt.Sprint(out.State, out.Pending, out.Failed), "failed{1 1} {1 1}")
	settings, err := n.Settings(t.Context())
	expect.NoError(f, err)
	expect.Equal(t, "saved", *settings.HTTP.Current.RetryIntervalMs, 250)

	_, err = n.ResendAll(t.Context(), "sink")
	expect.NoError(f, err)
	n.start().waitFor(jobs.StateIdle, 2)
	expect.Equal(t, "hours", len(n.wantContiguous(midnight)), 3)
}

func TestStoreOfFormat2OpensWithAllItsData(t *testing.T) {
	f := newFixture(t)
	rows, err := os.ReadFile("testdata/format-2.sql")
	expect.NoError(f, err)
	scripts := jobs.Migrations()[:2]
	expect.NoError(f, jobs.Migrate(t.Context(), f.store, scripts, string(rows)))
	const midnight = 1767225600
	record := func(key string, from int) []byte {
		return fmt.Appendf(nil, "{\"Key\":%q,\"From\":%d,\"To\":%d}\n", key, from, from+60)
	}
	fingerprint, err := hex.DecodeString("beb0548354701c05") // of the record in the part
	expect.NoError(f, err)
	for _, row := range []struct {
		insert string
		bytes  []byte
	}{
		{`sturdy_keys VALUES ('aaaaaaaaaaaaaaaa', $1)`, []byte("\x01a")},
		{`sturdy_keys VALUES ('bbbbbbbbbbbbbbbb', $1)`, []byte("\x01b\x02bb")},
		{`sturdy_fingerprints VALUES ('dddddddddddddddd', $1)`, fingerprint},
		{`sturdy_part VALUES ('input_in', 0, 'in-20260101-000300-dddddddddddddddd-0000001', 1767225780000, 1, $1)`, record("YQ==", midnight+60)},
	} {
		expect.NoError(f, jobs.Migrate(t.Context(), f.store, scripts, `INSERT INTO `+row.insert, row.bytes))
	}

	n := f.open(inputSettings(`"RecheckSeconds": 0.1`), newHistorian("a").input())
	s := n.in()
	expect.Equal(t, "input", fmt.Sprintln(s.State, s.Checkpoint, s.Attempt, s.Keys, s.Late, s.Changed),
		"parked 2026-01-01T00:00:00Z 3 map[parked:1 removed:2] 5 2\n")
	n.start().waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 1, jobs.KeyRemoved: 2})
	n.waitForRechecks(2)
	n.wantEachKeyContiguous(midnight)
}

func TestMigrationIsAtomicAndEarlierReleasesStop(t *testing.T) {
	f := newFixture(t)
	n := f.open(``, countingInput())
	ended := make(chan error, 1)
	go func() { ended <- n.Run(t.Context()) }()
	f.waitForNumbers(1, 2, 3)

	later := append(jobs.Migrations(), `ALTER TABLE sturdy_flow ADD COLUMN note TEXT`)
	expect.ErrorSays(t, jobs.Migrate(t.Context(), f.store, append(later, `not SQL`), `SELECT 1`), "which is left as it was")
	expect.Equal(t, "checkpoint", n.in().Checkpoint, "3")

	expect.NoError(f, jobs.Migrate(t.Context(), f.store, later, `SELECT note FROM sturdy_flow`))
	refusal := fmt.Sprintf("the store has format version %d", len(later))
	expect.ErrorSays(t, <-ended, refusal)
	_, err := f.tryOpen(``, countingInput())
	expect.ErrorSays(t, err, "Jobs.Store: ", refusal)
	expect.Equal(t, "the checkpoint is kept", n.count(`sturdy_flow WHERE checkpoint = '3'`), 1)
}

func TestNodesMayStartAtOnceOnAnEmptyStore(t *testing.T) {
	f := newFixture(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			n, err := f.tryOpen(``, countingInput())
			if err == nil {
				err = n.Close()
			}
			expect.Equal(t, "error", err, nil)
		})
	}
	all.Wait()
}

func TestSQLiteFileIsPrivateAndWhereThePathSays(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither such modes nor such names")
	}
	f := newFixture(t)
	path := filepath.Join(t.TempDir(), "jobs ?mode=memory#%41 é.db")
	f.store = jobs.Store(path)
	f.open(``, countingInput())
	for _, suffix := range []string{"", "-wal"} {
		info, err := os.Stat(path + suffix)
		expect.NoError(f, err)
		expect.Equal(t, "mode", info.Mode().Perm(), 0o600)
		expect.Equal(t, "in use", info.Size() > 0, true)
	}
}

func TestNodeStopsWhenItsFileIsDeletedOrReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete a file that is open")
	}
	for _, replaced := range []bool{false, true} {
		// The pool drops a connection whose query was cancelled, which River does as it starts.
		for _, reconnects := range []bool{false, true} {
			t.Run(fmt.Sprintf("replaced=%v,reconnects=%v", replaced, reconnects), func(t *testing.T) {
				f := newFixture(t)
				path := filepath.Join(t.TempDir(), "jobs.db")
				f.store = jobs.Store(path)
				n := f.open(``, countingInput())
				if replaced {
					expect.NoError(f, os.WriteFile(path+".new", nil, 0o600))
					expect.NoError(f, os.Rename(path+".new", path))
				} else {
					expect.NoError(f, os.Remove(path))
				}
				if reconnects {
					n.db().SetMaxIdleConns(0)
					expect.ErrorSays(t, n.db().Ping(), "deleted or replaced")
				}
				expect.ErrorSays(t, n.Run(t.Context()), "deleted or replaced")
				expect.Equal(t, "sent", f.sent.len(), 0)
				left, err := os.ReadFile(path)
				expect.Equal(t, "a file is there", err == nil, replaced)
				expect.Equal(t, "bytes written to it", len(left), 0)
			})
		}
	}
}

func TestFileThatIsNotAStoreIsRefusedAndLeftAlone(t *testing.T) {
	f := newFixture(t)
	dir, notes := t.TempDir(), bytes.Repeat([]byte("notes\n"), 200)
	expect.NoError(f, os.WriteFile(filepath.Join(dir, "notes.txt"), notes, 0o600))
	for name, want := range map[string]string{"notes.txt": "not a database", ".": "is a directory", "missing/jobs.db": "jobs.db"} {
		f.store = jobs.Store(filepath.Join(dir, name))
		_, err := f.tryOpen(``, countingInput())
		expect.ErrorSays(t, err, "Jobs.Store: ", want)
	}
	after, err := os.ReadFile(filepath.Join(dir, "notes.txt"))
	expect.NoError(f, err)
	expect.Equal(t, "unchanged", bytes.Equal(after, notes), true)
}
