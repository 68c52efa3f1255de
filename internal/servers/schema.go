package servers

import (
	"crypto/rand"
	"database/sql"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

// NewSchema makes an empty schema in a PostgreSQL database whose URL has a query, and
// returns the URL that leads to it.
func NewSchema(t testing.TB, url string) string {
	t.Helper()
	db, err := sql.Open("pgx", url)
	check(t, err)
	defer db.Close()
	schema := "s" + strings.ToLower(rand.Text())
	_, err = db.Exec("CREATE SCHEMA " + schema)
	check(t, err)
	return url + "&search_path=" + schema
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
