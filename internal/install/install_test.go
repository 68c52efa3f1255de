//go:build install

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	module = "github.com/sturdy/sturdy"
	root   = "../.."
)

const program = `package main

import (
	"fmt"

	"connector.test/km"
	"github.com/sturdy/sturdy/runtime/source"
)

func main() {
	client, err := km.New(source.Config{BaseURL: "https://km.test"}, km.WithBasicAuth("user", "password"))
	fmt.Println(client.Source().Snapshot().Cap, err)
}
`

// shell runs commands in one directory.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (s shell) write(name, content string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// newModule creates a module outside the checkout. There the go command finds sturdy at a local git
// URL, and all other modules in this machine's module cache.
func newModule(t *testing.T, cache string) shell {
	checkout := shell{t: t, dir: root}
	checkout.run("go", "mod", "download")
	repository := filepath.Join(t.TempDir(), "sturdy.git")
	git := shell{t, root, []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=.", "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z",
		"GIT_COMMITTER_DATE=2026-01-01T00:00:00Z"}}
	checkout.run("git", "init", "--bare", "--initial-branch=main", repository)
	git.run("git", "add", "--all")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@connector.test", "commit", "--message=Test")

	s := shell{t, t.TempDir(), []string{
		"GOPRIVATE=" + module, "GOSUMDB=off", "GOWORK=off", "GOFLAGS=-modcacherw -trimpath", "GOMODCACHE=" + cache,
		"GOPROXY=file://" + filepath.ToSlash(checkout.run("go", "env", "GOMODCACHE")) + "/cache/download",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + filepath.ToSlash(repository) + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_ALLOW_PROTOCOL=file", "CGO_ENABLED=0",
	}}
	s.run("go", "mod", "init", "connector.test")
	spec, err := os.ReadFile(root + "/specs/abb-km/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s.write("km.yaml", string(spec))
	return s
}

func (s shell) generateAndUse() {
	s.run("go", "generate", "./...")
	s.run("go", "vet", "./...")
	s.write("main.go", program)
	if got := s.run("go", "run", "."); got != "4 <nil>" {
		s.t.Errorf("the program printed %q", got)
	}
}

func TestInstalling(t *testing.T) {
	cache := t.TempDir()
	t.Run("as a tool from a git URL", func(t *testing.T) {
		s := newModule(t, cache)
		s.run("go", "get", "-tool", module+"/cmd/sturdy@main")
		s.run("go", "tool", "sturdy", "init", "km.yaml")
		s.generateAndUse()
	})
	t.Run("as the binary of make dist", func(t *testing.T) {
		dist, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
		shell{t: t, dir: root}.run("make", "dist", "DIST="+dist, "PLATFORMS="+platform, "VERSION=v0.0.0-test")
		shell{t: t, dir: dist}.run("tar", "-xzf", "sturdy-v0.0.0-test-"+platform+".tar.gz")
		binary := filepath.Join(dist, "sturdy")

		s := newModule(t, cache)
		s.env = append(s.env, "PATH="+dist+string(os.PathListSeparator)+os.Getenv("PATH"))
		if got := s.run(binary, "version"); got != "sturdy v0.0.0-test" {
			t.Errorf("the version is %q", got)
		}
		s.run("go", "get", module+"/runtime/source@main")
		s.run(binary, "init", "km.yaml")
		s.generateAndUse()
	})
}
