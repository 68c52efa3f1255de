package jobs

import (
	"context"
	"embed"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// formatVersion is that of the tables whose names start with sturdy_. The file
// migrations/N.sql leads from version N-1 to N, and never changes once it is released.
const formatVersion = 1

//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() (scripts []string) {
	for version := 1; version <= formatVersion; version++ {
		script, _ := migrationFiles.ReadFile(fmt.Sprintf("migrations/%d.sql", version)) // every test reads them
		scripts = append(scripts, string(script))
	}
	return scripts
}

// A formatError says that a later release has changed the store.
type formatError struct{ version int }

func (e *formatError) Error() string {
	return fmt.Sprintf("the store has format version %d, and this program knows only version %d; run a later build", e.version, formatVersion)
}

// migrate brings River's tables and ours up to date. Ours change in one transaction,
// and a store of a later version is left as it is.
func (s *store) migrate(ctx context.Context, scripts []string) error {
	var version int
	exists, err := s.driver.GetExecutor().TableExists(ctx, &riverdriver.TableExistsParams{Table: "sturdy_store"})
	if err == nil && exists {
		err = s.db.QueryRowContext(ctx, `SELECT version FROM sturdy_store`).Scan(&version)
	}
	if err != nil {
		return err
	}
	if version > len(scripts) {
		return &formatError{version}
	}
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil || version == len(scripts) {
		return err
	}

	begun, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails after a commit, or for the reason that is returned
	t := &tx{ctx: ctx, sql: begun}
	if exists {
		t.exec(`UPDATE sturdy_store SET version = version`) // waits for the nodes that are running
	}
	for _, script := range scripts[version:] {
		t.exec(script)
	}
	if t.exec(`UPDATE sturdy_store SET version = $1`, len(scripts)); t.err != nil {
		return fmt.Errorf("migrating from format version %d, which is left as it was: %w", version, t.err)
	}
	return begun.Commit()
}
