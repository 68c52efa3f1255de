package corpus

import (
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/sturdy/sturdy/generator"
)

// Generate writes the description's client, with no configuration. The error joins
// the diagnostics that stopped it.
func (d Description) Generate() (client *generator.Client, warnings int, err error) {
	// The lock of an earlier run would decide the names.
	if err := os.RemoveAll(d.Dir); err != nil {
		return nil, 0, err
	}
	result, diagnostics := generator.Generate(generator.Config{Spec: d.File, Out: d.Dir, Package: "api"})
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

// DeclaredPath returns the path under which the description declares an
// operation, and false for a further method that asks it for another media type.
func DeclaredPath(op *generator.Operation) (path string, first bool) {
	key, first := op.Key, op.Base == nil
	if !first {
		key = op.Base.Key
	}
	_, path, _ = strings.Cut(key, " ")
	return path, first
}

// Go runs the go command, with its output on this program's.
func Go(args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
