package golden

import (
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sturdy/sturdy/generator"
)

var update = flag.Bool("update", false, "rewrite what each case expects")

const (
	clientDir       = "api"
	diagnosticsFile = "diagnostics.txt"
)

// files maps a slash-separated name inside a case's directory to its content.
type files map[string]string

func TestEachCaseGeneratesItsExpectedFiles(t *testing.T) {
	for _, name := range cases(t) {
		t.Run(name, func(t *testing.T) {
			t.Chdir(name) // so that diagnostics have no directory in their paths
			got := generate(t)
			if *update {
				rewrite(t, got)
			}
			if diff := difference(expected(t), got); diff != "" {
				t.Errorf("the output has changed; if that is intended, run: go test ./golden -update\n%s", diff)
			}
		})
	}
}

func TestEachClientIsExercised(t *testing.T) {
	for _, name := range cases(t) {
		if exists(filepath.Join(name, clientDir)) && !exists(filepath.Join(name, "case_test.go")) {
			t.Errorf("%s has a client, but no case_test.go that calls it", name)
		}
	}
}

func cases(t *testing.T) []string {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, e := range entries {
		if e.IsDir() && e.Name() != "internal" {
			names = append(names, e.Name())
		}
	}
	return names
}

// config returns the configuration of the case in the working directory. The output directory is
// empty, so that the expected lock cannot influence what is generated.
func config(t *testing.T) generator.Config {
	cfg := generator.Config{Spec: "openapi.yaml", Out: filepath.Join(t.TempDir(), clientDir)}
	for _, other := range []string{"openapi.json", "metadata.xml"} {
		if exists(other) {
			cfg.Spec = other
		}
	}
	if !exists("sturdy.yaml") {
		return cfg
	}
	clients, diagnostics := generator.LoadConfig("sturdy.yaml")
	if clients == nil {
		t.Fatal(diagnostics)
	}
	clients[0].Out = cfg.Out
	return clients[0]
}

func generate(t *testing.T) files {
	result, diagnostics := generator.Generate(config(t))
	got := files{}
	for _, d := range diagnostics {
		got[diagnosticsFile] += d.Error() + "\n"
	}
	if result != nil {
		for _, f := range result.Files {
			got[path.Join(clientDir, f.Name)] = string(f.Content)
		}
	}
	return got
}

func expected(t *testing.T) files {
	want := files{}
	for _, root := range []string{clientDir, diagnosticsFile} {
		err := fs.WalkDir(os.DirFS("."), root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(name)
			want[name] = string(content)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
	}
	return want
}

func rewrite(t *testing.T, got files) {
	err := errors.Join(os.RemoveAll(clientDir), os.RemoveAll(diagnosticsFile))
	for name, content := range got {
		err = errors.Join(err, os.MkdirAll(path.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// difference returns a unified diff, in which a missing file counts as empty.
func difference(want, got files) string {
	all := maps.Clone(want)
	maps.Copy(all, got)
	var diff strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		diff.WriteString(udiff.Unified(name+" (expected)", name+" (generated)", want[name], got[name]))
	}
	return diff.String()
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
