package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/console"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

const (
	password = "correct horse battery"
	position = "cursor-SECRET-41"
	// longName has the maximum length, and no place for a line break.
	longName = "splunkinthecontrolroomofthenorthernplantnumber0002"
	// published is the number of batches in a run of the input "samples": more than a page.
	published = 12
)

// With this configuration the inputs run once, and no parked job comes due during a test.
const configuration = `{"Jobs": {"TakeoverSeconds": 4,
	"Inputs": {"logs": {"BackoffSeconds": 600}, "samples": {"BatchRecords": 1}},
	"Outputs": {"archive": {"Retry": false}, "` + longName + `": {"BackoffSeconds": 600}}}}`

// TestMain runs more tests at once than there are processors, as they mostly wait.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // the flag exists, and the command line still wins
	m.Run()
	afterTests()
}

// afterTests stops what several tests share.
var afterTests = func() {}

// sharedPassword avoids deriving a key for each test. The tests of the login limit use their own.
var sharedPassword = sync.OnceValues(func() (console.Authenticator, error) { return console.Password(password) })

var zone = time.FixedZone("CET", 3600)

// shown formats a time as a page does.
func shown(t time.Time) string { return t.In(zone).Format("2 Jan 2006 15:04:05") + " CET" }

// A fixture is a node with its console on loopback.
type fixture struct {
	*testing.T
	store   jobs.Store
	node    *jobs.Node
	handler http.Handler
	url     string
	client  *abbkm.Client
	// failWith, if set, is the text of the error with which the input "logs" and the outputs fail.
	failWith atomic.Pointer[string]
	// work, if set before the node runs, is what they do otherwise.
	work     func(context.Context) error
	archived expect.SyncBuffer
	log      expect.SyncBuffer
}

// newFixture declares the inputs "samples" and "logs", and then any more that are given.
func newFixture(t *testing.T, more ...jobs.Input) *fixture {
	t.Parallel()
	return openFixture(t, jobs.Store(filepath.Join(t.TempDir(), "jobs.db")), more...)
}

func openFixture(t *testing.T, store jobs.Store, more ...jobs.Input) *fixture {
	f := &fixture{T: t, store: store}
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(down.Close)
	connection := source.Config{BaseURL: down.URL}
	connection.MaxRetries = new(0)
	var err error
	f.client, err = abbkm.New(connection)
	expect.NoError(f, err)
	t.Cleanup(func() { expect.NoError(f, f.client.Close()) })

	cfg, err := jobs.ParseConfig([]byte(configuration))
	expect.NoError(f, err)
	cfg.Store = store
	f.node, err = jobs.Open(t.Context(), cfg, f.connector(more))
	expect.NoError(f, err)
	t.Cleanup(func() { expect.NoError(f, f.node.Close()) })

	authenticate, err := sharedPassword()
	expect.NoError(f, err)
	f.handler, err = console.New(f.node, authenticate, console.WithTitle("North plant"), console.WithTimeZone(zone))
	expect.NoError(f, err)
	mux := http.NewServeMux()
	mux.Handle("/console/", f.handler)
	f.url = f.serve(mux) + "/console/"
	return f
}

func (f *fixture) connector(more []jobs.Input) jobs.Connector {
	fail := func(ctx context.Context) error {
		if text := f.failWith.Load(); text != nil {
			return errors.New(*text)
		}
		if f.work != nil {
			return f.work(ctx)
		}
		return nil
	}
	samples := jobs.PositionInput("samples", "1000h", func(_ context.Context, _ paging.Position, emit jobs.Emit[int]) (paging.Position, error) {
		var errs []error
		for n := range published {
			errs = append(errs, emit(n))
		}
		return position, errors.Join(errs...)
	})
	logs := jobs.NumberInput("logs", "1000h", func(ctx context.Context, last int64, _ jobs.Emit[int]) (int64, error) { return last + 4711, fail(ctx) })
	archive := func(ctx context.Context, b jobs.Batch) error {
		err := fail(ctx)
		if err == nil {
			_, err = f.archived.Write([]byte(b.ID + "\n"))
		}
		return err
	}
	return jobs.Connector{
		Name:    "test",
		Inputs:  append([]jobs.Input{samples, logs}, more...),
		Outputs: []jobs.Output{{Name: "archive", Send: archive}, {Name: longName, Send: func(ctx context.Context, _ jobs.Batch) error { return fail(ctx) }}},
		Sources: map[string]*source.Source{"historian": f.client.Source()}, Logger: slog.New(slog.NewTextHandler(&f.log, nil)),
	}
}

func (f *fixture) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	f.Cleanup(server.Close)
	return server.URL
}

// run starts the node, and returns a function that stops it.
func (f *fixture) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- f.node.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		expect.NoError(f, <-ended)
	})
	f.Cleanup(stop)
	return stop
}

// runUntilFailing runs the node until the input "logs" and one output are parked, and the output
// "archive" has given up every batch.
func (f *fixture) runUntilFailing(failWith string) (stop func()) {
	f.Helper()
	f.failWith.Store(&failWith)
	stop = f.run()
	expect.Eventually(f, "everything has failed", func() bool {
		s := f.status()
		return s.Inputs[1].Parked == 1 && s.Outputs[0].Failed.Batches == published && s.Outputs[0].Waiting == 0 && s.Outputs[1].Parked == 1
	})
	return stop
}

// openBreaker calls the source, which always fails, until its breaker opens.
func (f *fixture) openBreaker() {
	f.Helper()
	for range 100 {
		if _, err := f.client.ListTags(f.Context(), nil); errors.Is(err, source.ErrCircuitOpen) {
			return
		}
	}
	f.Fatal("the breaker did not open")
}

func (f *fixture) status() jobs.Status {
	f.Helper()
	s, err := f.node.Status(f.Context())
	expect.NoError(f, err)
	return s
}

func (f *fixture) settings() jobs.Settings {
	f.Helper()
	s, err := f.node.Settings(f.Context())
	expect.NoError(f, err)
	return s
}

// saved returns what is saved for the input "logs", as JSON.
func (f *fixture) saved() string { return f.json(f.settings().Inputs["logs"].Saved) }

func (f *fixture) json(value any) string {
	f.Helper()
	text, err := json.Marshal(value)
	expect.NoError(f, err)
	return string(text)
}

func (f *fixture) failedBatches() []jobs.FailedBatch {
	f.Helper()
	batches, err := f.node.FailedBatches(f.Context(), "archive", 0, 100)
	expect.NoError(f, err)
	return batches
}

// A visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*fixture
	base   string
	http   *http.Client
	header http.Header
}

func (f *fixture) anonymous(base string) *visitor {
	jar, err := cookiejar.New(nil)
	expect.NoError(f, err)
	return &visitor{f, base, &http.Client{Jar: jar}, http.Header{}}
}

func (f *fixture) operator(name string) *visitor { return f.anonymous(f.url).signIn(name) }

func (v *visitor) signIn(name string) *visitor {
	v.Helper()
	v.post("", url.Values{"do": {"sign-in"}, "name": {name}, "password": {password}}.Encode()).is(http.StatusOK)
	return v
}

func (v *visitor) get(query string) response { v.Helper(); return v.send(http.MethodGet, query, "") }
func (v *visitor) post(query, form string) response {
	v.Helper()
	return v.send(http.MethodPost, query, form)
}

func (v *visitor) send(method, query, form string) response {
	v.Helper()
	request, err := http.NewRequestWithContext(v.Context(), method, v.base+query, strings.NewReader(form))
	expect.NoError(v, err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := v.http.Do(request)
	expect.NoError(v, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	expect.NoError(v, err)
	return response{v.T, method + " " + query + " " + form[:min(len(form), 150)], resp.StatusCode, resp.Header, resp.Request, string(body)}
}

// A response is the final response after any redirects.
type response struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	last    *http.Request
	body    string
}

var (
	inlineTag = regexp.MustCompile(`</?(a|strong|span|code)\b[^>]*>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
)

// text returns what a reader sees.
func (a response) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(inlineTag.ReplaceAllString(a.body, ""), " "))), " ")
}

func (a response) is(status int) response {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("%s: status %d, want %d: %.300s", a.request, a.status, status, a.text())
	}
	return a
}

// says checks that the text has all the parts, in this order.
func (a response) says(parts ...string) response {
	a.t.Helper()
	rest := a.text()
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			a.t.Errorf("%s does not say %q in its place: %s", a.request, part, a.text())
			break
		}
	}
	return a
}

// lacks checks that none of the parts is in the markup or the headers.
func (a response) lacks(parts ...string) response {
	a.t.Helper()
	var all bytes.Buffer
	_ = a.header.Write(&all) // a buffer does not fail
	for _, part := range parts {
		if strings.Contains(all.String()+a.body, part) {
			a.t.Errorf("%s shows %q", a.request, part)
		}
	}
	return a
}

// find returns the first group of a pattern in the markup.
func (a response) find(pattern string) string {
	a.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.body)
	if match == nil {
		a.t.Fatalf("%s has nothing like %s", a.request, pattern)
	}
	return html.UnescapeString(match[1])
}

// revision returns the revision that the form of the input "logs" would send.
func (a response) revision() string {
	a.t.Helper()
	return a.find(`(?s)id="save-input-logs".*?name="revision" value="(\d+)"`)
}

func contains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %s", what, part, text)
		}
	}
}
