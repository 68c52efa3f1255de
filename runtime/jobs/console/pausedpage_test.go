package console_test

import (
	"database/sql"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestTheOverviewSaysWhyInputsArePaused(t *testing.T) {
	f := newFixture(t)
	db, err := sql.Open("sqlite", string(f.store))
	expect.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`INSERT INTO sturdy_setting VALUES ('pause:inputs', '{"Reason": "the store has reached MaxStoreMB"}', 1)`)
	expect.NoError(t, err)
	f.operator("Ada").get("").says("Inputs are paused: the store has reached MaxStoreMB.").says("It resumes by itself").lacks("All is well")
}
