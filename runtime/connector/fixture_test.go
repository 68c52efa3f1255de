package connector_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

const password = "correct horse battery"

type settings struct {
	User     string
	Password connector.Secret
}

// A fixture is a connector of a historian's tags, with its directory and the historian.
type fixture struct {
	*testing.T
	dir     string
	server  *httptest.Server
	declare func(*connector.Connector, settings) error

	// failWith, if set, responds to every request.
	failWith atomic.Pointer[http.HandlerFunc]
	requests expect.SyncBuffer
	log      expect.SyncBuffer
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), declare: declareTags}
	f.server = httptest.NewUnstartedServer(f)
	f.server.Config.ErrorLog = nil
	t.Cleanup(f.server.Close)
	return f
}

func declareTags(c *connector.Connector, s settings) error {
	km, err := connector.Source(c, "km", abbkm.New, abbkm.WithBasicAuth(s.User, string(s.Password)))
	if err != nil {
		return err
	}
	c.Input(jobs.NewInput("tags", "1h", func(ctx context.Context, emit jobs.Emit[abbkm.Tag]) error {
		for tag, err := range km.ListTagsAll(ctx, nil) {
			if err != nil {
				return err
			}
			if err := emit(tag); err != nil {
				return err
			}
		}
		return nil
	}))
	return nil
}

// ServeHTTP is the historian, whose health check is open to everyone.
func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(&f.requests, r.Method, r.URL.Path)
	w.Header().Set("Content-Type", "application/json")
	switch _, sent, _ := r.BasicAuth(); {
	case f.failWith.Load() != nil:
		(*f.failWith.Load())(w, r)
	case r.URL.Path == "/availability":
		fmt.Fprint(w, `{"available": true}`)
	case r.URL.Path != "/tags":
		w.WriteHeader(http.StatusNotFound)
	case sent != password:
		w.WriteHeader(http.StatusUnauthorized)
	default:
		fmt.Fprint(w, `{"items": [{"id": "TT-101"}]}`)
	}
}

func (f *fixture) fail(status int, header ...string) {
	f.failWith.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
	})))
}

func (f *fixture) write(name, text string) {
	expect.NoError(f, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

// configure writes a working configuration with more keys at its top. Pairs of old and new text change it.
func (f *fixture) configure(more string, changes ...string) *fixture {
	if f.server.URL == "" {
		f.server.Start()
	}
	f.write("connector.json", strings.NewReplacer(changes...).Replace(fmt.Sprintf(`{%s
		"Sources": {"km": {"BaseUrl": %q}},
		"Settings": {"User": "ada", "Password": %q},
		"Outputs": {"files": {"Type": "jsonl", "Folder": "out"}}}`, more, f.server.URL, password)))
	return f
}

func (f *fixture) execute(ctx context.Context, out io.Writer, args ...string) int {
	return connector.Execute(ctx, "plant", f.declare, append(args, "-config", filepath.Join(f.dir, "connector.json")), out, out)
}

// want runs a command, and checks its exit code and that it prints each of the texts.
func (f *fixture) want(command string, code int, texts ...string) string {
	f.Helper()
	var out expect.SyncBuffer
	got := f.execute(f.Context(), &out, strings.Fields(command)...)
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			f.Errorf("%s does not print %q:\n%s", command, text, out.String())
		}
	}
	if got != code || strings.Contains(out.String(), password) {
		f.Errorf("%s exits with %d and should with %d, without the password:\n%s", command, got, code, out.String())
	}
	return out.String()
}

// start returns once the connector runs. stop checks that it ends cleanly.
func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan int, 1)
	go func() { ended <- f.execute(ctx, &f.log, "run") }()
	stop = sync.OnceFunc(func() {
		cancel()
		if expect.Equal(f, "exit code", <-ended, 0); f.Failed() {
			f.Log(f.log.String())
		}
	})
	f.Cleanup(stop)
	expect.Eventually(f, "it runs", func() bool { return strings.Contains(f.log.String(), "running") || len(ended) > 0 })
	return stop
}

func (f *fixture) address() string {
	match := regexp.MustCompile(`listening address=(\S+)`).FindStringSubmatch(f.log.String())
	if match == nil {
		f.Fatal("it does not listen")
	}
	return match[1]
}

// get returns the status and the body, as in "200 ready".
func (f *fixture) get(path string) string {
	return f.getWith(http.DefaultClient, "http://"+f.address()+path)
}

func (f *fixture) getWith(client *http.Client, url string) string {
	req, err := http.NewRequestWithContext(f.Context(), http.MethodGet, url, nil)
	expect.NoError(f, err)
	resp, err := client.Do(req)
	expect.NoError(f, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	expect.NoError(f, err)
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(body)))
}

func (f *fixture) waitFor(path string, texts ...string) {
	f.Helper()
	for _, text := range texts {
		expect.Eventually(f, path+" says "+text, func() bool { time.Sleep(20 * time.Millisecond); return strings.Contains(f.get(path), text) })
	}
}

// records returns the lines of the output's files.
func (f *fixture) records() (lines string) {
	files, _ := filepath.Glob(filepath.Join(f.dir, "out", "*.jsonl"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		expect.NoError(f, err)
		lines += string(data)
	}
	return lines
}

func (f *fixture) waitForRecords() {
	f.Helper()
	expect.Eventually(f, "the record arrives", func() bool { return f.records() == `{"id":"TT-101"}`+"\n" })
}
