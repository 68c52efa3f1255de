//go:build postgres && unix

package jobs_test

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/sturdy/sturdy/internal/servers"
)

// TestOnPostgres runs the package's other tests again, in a process whose stores are
// schemas of one server. Flags after "--" go to that process.
func TestOnPostgres(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-test.v", "-test.run=^Test", "-test.skip=OnPostgres"}, flag.Args()...)...)
	cmd.Env = append(os.Environ(), postgresVariable+"="+servers.StartPostgres(t).URL)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}
