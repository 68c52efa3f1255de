package store

import (
	"context"
	"embed"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// formatVersion is the version of the tables whose names start with sturdy_. The script
// migrations/N.sql migrates from version N-1 to N, and never changes once it is released.
const formatVersion = 2

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Migrations returns the scripts of this release, in order.
func Migrations() (scripts []string) {
	for version := 1; version <= formatVersion; version++ {
		script, _ := migrationFiles.ReadFile(fmt.Sprintf("migrations/%d.sql", version)) // the tests fail if one is missing
		scripts = append(scripts, string(script))
	}
	return scripts
}

// A versionError says that a later release has migrated the store.
type versionError struct{ version int }

func (e *versionError) Error() string {
	return fmt.Sprintf("the store has format version %d, and this program knows only version %d; run a later build",
		e.version, formatVersion)
}

// Migrate brings River's tables up to date, and runs those of the scripts that the store has not
// had yet, all in one transaction. It refuses a store of a later version, and leaves it unchanged.
func (s *Store) Migrate(ctx context.Context, scripts []string) error {
	return s.exclusively(ctx, func() error { return s.migrate(ctx, scripts) })
}

// Version returns the store's format version, which is 0 if it has no tables.
func (s *Store) Version(ctx context.Context) (version int, err error) {
	exists, err := s.Driver.GetExecutor().TableExists(ctx, &riverdriver.TableExistsParams{Table: "sturdy_store"})
	if err == nil && exists {
		err = s.DB.QueryRowContext(ctx, `SELECT version FROM sturdy_store`).Scan(&version)
	}
	return version, err
}

func (s *Store) migrate(ctx context.Context, scripts []string) error {
	version, err := s.Version(ctx)
	if err != nil {
		return err
	}
	if version > len(scripts) {
		return &versionError{version}
	}
	migrator, err := rivermigrate.New(s.Driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil || version == len(scripts) {
		return err
	}

	begun, err := s.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails only after a commit, or after an error that is returned
	t := &Tx{ctx: ctx, sql: begun}
	if version > 0 {
		t.exec(`UPDATE sturdy_store SET version = version`) // takes the store's lock, and so waits for running nodes
	}
	for _, script := range scripts[version:] {
		t.exec(script)
	}
	if t.exec(`UPDATE sturdy_store SET version = $1`, len(scripts)); t.err != nil {
		return fmt.Errorf("migrating from format version %d, which is left as it was: %w", version, t.err)
	}
	return begun.Commit()
}
