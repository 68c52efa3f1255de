//go:build real || corpus

package realtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/internal/corpus"
)

// root is the module's root, resolved before any test changes the working directory.
var root, _ = filepath.Abs("../..")

func fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plantSpec(t *testing.T, name string) []byte {
	t.Helper()
	return fromArchive(t, "plant", name)
}

// fromArchive returns a spec from an archive of the corpus.
func fromArchive(t *testing.T, archive, name string) []byte {
	t.Helper()
	directory := os.Getenv("STURDY_CORPUS")
	if directory == "" {
		t.Fatal("set STURDY_CORPUS to the directory that holds " + archive + ".tar.gz")
	}
	t.Chdir(t.TempDir()) // Unpack writes below the working directory
	all, err := corpus.Unpack(fromRoot(directory), archive)
	check(t, err)
	i := slices.IndexFunc(all, func(s corpus.Spec) bool { return filepath.Base(s.File) == name })
	if i < 0 {
		t.Fatalf("%s.tar.gz has no %s", archive, name)
	}
	spec, err := os.ReadFile(all[i].File)
	check(t, err)
	return spec
}

// client is a generated package.
type client struct {
	dir string
	*generator.Client
}

// generate writes a spec's client as the package api, beside the files of the
// suite of that name, if there is one.
func generate(t *testing.T, name string, spec []byte) client {
	t.Helper()
	dir, suite := filepath.Join(root, ".cache", "realtest", name), filepath.Join(root, "internal", "realtest", "testdata", name)
	cfg := generator.Config{Spec: filepath.Join(dir, "spec.json"), Out: dir, Package: "api"}
	check(t, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777), os.WriteFile(cfg.Spec, spec, 0o666)))
	if exists(suite) {
		check(t, os.CopyFS(dir, os.DirFS(suite)))
	}
	if file := filepath.Join(dir, "sturdy.yaml"); exists(file) {
		listed, diagnostics := generator.LoadConfig(file)
		if len(listed) != 1 {
			t.Fatal(diagnostics)
		}
		cfg = listed[0]
	}
	result, diagnostics := generator.Generate(cfg)
	if result == nil {
		t.Fatal(diagnostics)
	}
	check(t, result.Plan.Apply())
	return client{dir, result.Client}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// run runs the go command in the client's directory, and fails the test if the command fails.
func (c client) run(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s in %s: %v", cmd, c.dir, err)
	}
}

// runSuite runs the suite. Unlike go test, it fails if the directory has no tests.
func (c client) runSuite(t *testing.T) {
	t.Helper()
	if !exists(filepath.Join(c.dir, "suite_test.go")) {
		t.Fatalf("%s has no suite_test.go", c.dir)
	}
	c.run(t, "test", "-v", "-count=1", "-vet=all", "-timeout=5m")
}
