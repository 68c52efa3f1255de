//go:build install

package install

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var notCounted = regexp.MustCompile(`(?ms)^import \(.*?^\)|^\s*(//|#)[^\n]*`)

func (s shell) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

// codeLines counts the lines that are not blank, imports or comments.
func (s shell) codeLines(names ...string) (n int) {
	for _, name := range names {
		for line := range strings.Lines(notCounted.ReplaceAllString(s.read(name), "")) {
			if strings.TrimSpace(line) != "" {
				n++
			}
		}
	}
	return n
}

func TestInitWritesAWorkingConnector(t *testing.T) {
	s := newModule(t, t.TempDir())
	s.run("go", "get", "-tool", module+"/cmd/sturdy@main")
	s.run("go", "tool", "sturdy", "init", "km.yaml", "--connector")
	s.run("go", "generate", "./...")
	s.run("go", "mod", "tidy")
	if out := s.run("go", "test", "-v", "./..."); !strings.Contains(out, "--- PASS") {
		t.Errorf("no test ran:\n%s", out)
	}
	lines := s.codeLines("main.go", "connector.json", "sturdy.yaml", "km/generate.go")
	if t.Logf("%d lines", lines); lines > 40 {
		t.Error("want at most 40")
	}

	t.Run("it collects", func(t *testing.T) { collectOneEvent(shell{t, s.dir, s.env}) })
	t.Run("for awkward specs", func(t *testing.T) {
		specs, _ := filepath.Glob("testdata/connectors/*.yaml")
		for _, spec := range specs {
			name := filepath.Base(spec)
			sub := shell{t, filepath.Join(s.dir, "awkward", strings.TrimSuffix(name, ".yaml")), s.env}
			if err := os.MkdirAll(sub.dir, 0o777); err != nil {
				t.Fatal(err)
			}
			sub.write(name, shell{t: t}.read(spec))
			sub.run("go", "tool", "sturdy", "init", name, "--connector")
		}
		awkward := shell{t, filepath.Join(s.dir, "awkward"), s.env}
		awkward.run("go", "generate", "./...")
		awkward.run("go", "mod", "tidy")
		if out := awkward.run("go", "test", "-v", "./..."); strings.Count(out, "--- PASS") != len(specs) {
			t.Errorf("want a test for each of %q:\n%s", specs, out)
		}
	})
}

// collectOneEvent runs the program until it has written the event that a server sends.
func collectOneEvent(s shell) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch user, password, _ := r.BasicAuth(); {
		case user != "reader" || password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/events":
			fmt.Fprintf(w, `{"items": [{"id": 1, "kind": "note", "time": %q, "text": "Shift change"}]}`, r.FormValue("from"))
		default:
			fmt.Fprint(w, `{"available": true}`)
		}
	}))
	defer server.Close()
	s.env = append(s.env, "KM_URL="+server.URL, "KM_USER=reader", "KM_PASSWORD=secret")
	program := filepath.Join(s.t.TempDir(), "km.exe")
	s.run("go", "build", "-o", program, ".")
	s.run(program, "check")

	// Without a start time, the first range ends a minute from now.
	s.write("connector.json", strings.Replace(s.read("connector.json"), "{",
		`{"Jobs": {"Inputs": {"events": {"StartTime": "2026-01-01T00:00:00Z"}}},`, 1))
	var log strings.Builder
	cmd := exec.Command(program, "run")
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &log
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	var files []string
	started := time.Now()
	for files == nil && time.Since(started) < 90*time.Second {
		time.Sleep(100 * time.Millisecond)
		files, _ = filepath.Glob(filepath.Join(s.dir, "out", "*.jsonl"))
	}
	_ = cmd.Process.Kill() // the log shows why, if it has ended already
	_ = cmd.Wait()
	if files == nil || !strings.Contains(s.read("out/"+filepath.Base(files[0])), `"Shift change"`) {
		s.t.Errorf("the event is not in %q:\n%s", files, &log)
	}
}
