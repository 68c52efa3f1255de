package corpus

import (
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/sturdy/sturdy/generator"
)

// Generate writes the spec's client, with no configuration. The error joins
// the diagnostics that stopped it.
func (s Spec) Generate() (client *generator.Client, warnings int, err error) {
	// Start afresh, or an earlier run's lock file would decide the names.
	if err := os.RemoveAll(s.Dir); err != nil {
		return nil, 0, err
	}
	result, diagnostics := generator.Generate(generator.Config{Spec: s.File, Out: s.Dir, Package: "api"})
	for _, each := range diagnostics {
		if each.Severity == "error" {
			err = errors.Join(err, each)
		} else {
			warnings += 1 + len(each.Repeats)
		}
	}
	if result == nil {
		return nil, warnings, err
	}
	return result.Client, warnings, result.Plan.Apply()
}

// DeclaredPath returns an operation's path in the spec. An operation has a method for each media
// type that it can return, and first is true only for the first of them.
func DeclaredPath(op *generator.Operation) (path string, first bool) {
	key, first := op.Key, op.Base == nil
	if !first {
		key = op.Base.Key
	}
	_, path, _ = strings.Cut(key, " ")
	return path, first
}

// Go runs the go command, with this program's standard output and error.
func Go(args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
