package servers

import (
	"crypto/rand"
	"database/sql"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver

	"github.com/sturdy/sturdy/internal/expect"
)

// NewSchema creates an empty schema in a PostgreSQL database, and returns a URL that selects it. The
// given URL must already have a query string.
func NewSchema(t testing.TB, url string) string {
	t.Helper()
	db, err := sql.Open("pgx", url)
	expect.NoError(t, err)
	defer db.Close()
	schema := "s" + strings.ToLower(rand.Text())
	_, err = db.Exec("CREATE SCHEMA " + schema)
	expect.NoError(t, err)
	return url + "&search_path=" + schema
}
