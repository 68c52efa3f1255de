//go:build corpus

package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/corpus"
)

var connectorEvery = flag.Int("connector-every", 30, "make a connector for every nth spec of the plant and public archives")

// configurationTest runs the command check with connector.json as init wrote it. Every variable has a
// value of its type, and the source is a server that only counts its requests.
const configurationTest = `package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/runtime/connector"
)

func TestConfigurationReachesTheSource(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	text, _ := os.ReadFile("connector.json")
	for _, m := range regexp.MustCompile(` + "`" + `"([^"]+)": \[?"?\$\{(\w+)\}` + "`" + `).FindAllStringSubmatch(string(text), -1) {
		value := "1"
		if f, ok := reflect.TypeFor[settings]().FieldByName(m[1]); !ok || m[1] == "TokenURL" {
			value = server.URL
		} else if typed, ok := map[string]string{"bool": "true", "time.Time": "2026-01-01T00:00:00Z", "wire.Date": "2026-01-01"}[strings.Trim(f.Type.String(), "[]")]; ok {
			value = typed
		}
		t.Setenv(m[2], value)
	}
	var out strings.Builder
	if connector.Execute(t.Context(), "test", declare, []string{"check"}, &out, &out); requests.Load() == 0 {
		t.Error(out.String())
	}
}
`

func TestConnectorsForRealSpecsPassTheirTests(t *testing.T) {
	const sturdy = "github.com/sturdy/sturdy"
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	archives := cmp.Or(os.Getenv("STURDY_CORPUS"), "../shared/corpus")
	if !filepath.IsAbs(archives) {
		archives = filepath.Join(root, archives)
	}
	module := t.TempDir()
	t.Chdir(module)
	write := func(name, content string) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	run := func(dir string, args ...string) (string, error) {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	write("go.mod", strings.Replace(contentOf(t, root+"/go.mod"), sturdy, "connectors.test", 1)+
		fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", sturdy, root))
	write("go.sum", contentOf(t, root+"/go.sum"))

	var specs []corpus.Spec
	for _, archive := range []string{"public", "plant"} {
		unpacked, err := corpus.Unpack(archives, archive)
		if err != nil {
			t.Fatal(err)
		}
		specs = append(specs, unpacked...)
	}
	made := 0
	for i := *connectorEvery - 1; i < len(specs); i += *connectorEvery {
		dir := filepath.Base(specs[i].Dir)
		write(dir+"/configuration_test.go", configurationTest)
		out, err := run(dir, "sturdy", "init", filepath.Join(module, specs[i].File), "--connector")
		if err == nil {
			made++
			out, err = run(dir, "sturdy", "generate")
		} else if strings.Contains(out, "no operation suits") {
			t.Logf("%s has no operation for an input", dir)
			err = os.RemoveAll(dir)
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", dir, err, out)
		}
	}
	if made == 0 {
		t.Fatal("no spec got a connector")
	}
	for _, args := range [][]string{{"go", "vet", "./..."}, {"go", "test", "-vet=off", "./..."}} {
		if out, err := run(".", args...); err != nil {
			t.Errorf("%s: %v\n%s", args, err, out)
		}
	}
	t.Logf("%d connectors", made)
}
