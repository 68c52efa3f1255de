package expect

import (
	"os"
	"testing"
)

// WineLog returns the file to which Wine traces the events of services. It is empty unless the test runs
// in the throw-away prefix of "make test-windows".
func WineLog() string { return os.Getenv("STURDY_WINE_LOG") }

// SkipUnderWine skips a test that needs something that Windows has and Wine lacks.
func SkipUnderWine(t testing.TB, reason string) {
	t.Helper()
	if WineLog() != "" {
		t.Skip("Wine " + reason)
	}
}
