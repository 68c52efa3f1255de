//go:build install

package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each archive in testdata holds the clients that a released commit generated, and the
// programs and tests that used them. An archive never changes. To add one, run:
//
//	git archive COMMIT generated examples golden ':!golden/doc.go' ':!golden/golden_test.go' \
//		':!golden/schemas_page_test.go' ':!golden/error-*' | gzip -9n > testdata/COMMIT.tar.gz
func TestReleasedClientsAndProgramsRunOnThisRuntime(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there is no archive in testdata")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			s := unpackAsUsersModule(t, archive)
			s.run("go", "vet", "./...")
			// The skipped test compares the wording of an error message, which is not promised.
			s.run("go", "test", "-skip", "TestABadSettingFailsAtStartWithItsName", "./...")
			s.run("go", "run", "./examples/demo")
			s.run("go", "run", "./examples/demojobs", "-once")
		})
	}
}

// unpackAsUsersModule returns a module that has the archive's packages as its own, and takes
// the runtime from this checkout.
func unpackAsUsersModule(t *testing.T, archive string) shell {
	const users = "connector.test"
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	s := shell{t, t.TempDir(), []string{"GOWORK=off"}}
	shell{t: t}.run("tar", "-xzf", archive, "-C", s.dir)
	shell{t: t, dir: root}.run("cp", "go.mod", "go.sum", s.dir)
	s.run("go", "mod", "edit", "-module", users, "-require", module+"@v0.0.0", "-replace", module+"="+checkout)

	imports := strings.NewReplacer(module+"/generated", users+"/generated", module+"/examples", users+"/examples", module+"/golden", users+"/golden")
	files := os.DirFS(s.dir)
	err = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		s.write(name, imports.Replace(string(text)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}
