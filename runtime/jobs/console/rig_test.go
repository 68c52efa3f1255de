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
	// patience is how long a test waits for what must happen. No test passes by being quick.
	patience = expect.Timeout
	password = "correct horse battery"
	position = "cursor-SECRET-41"
	// longName is as long as a name can be, and has no place to break.
	longName = "splunkinthecontrolroomofthenorthernplantnumber0002"
	// published is the number of batches in a run of the input "samples": more than a page.
	published = 12
)

// The inputs run once, and nothing that is parked comes due by itself.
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

// sharedPassword saves deriving its key for each test. Those of guessing have their own.
var sharedPassword = sync.OnceValues(func() (console.Authenticator, error) { return console.Password(password) })

var zone = time.FixedZone("CET", 3600)

// shown returns a time as a page gives it.
func shown(t time.Time) string { return t.In(zone).Format("2 Jan 2006 15:04:05") + " CET" }

// A rig is a node with its console on loopback.
type rig struct {
	*testing.T
	store   jobs.Store
	node    *jobs.Node
	handler http.Handler
	url     string
	client  *abbkm.Client
	// fault is the text of the error with which the input "logs" and the outputs fail.
	fault    atomic.Pointer[string]
	archived syncText
	log      syncText
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return openRig(t, jobs.Store(filepath.Join(t.TempDir(), "jobs.db")))
}

func openRig(t *testing.T, store jobs.Store) *rig {
	r := &rig{T: t, store: store}
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(down.Close)
	connection := source.Config{BaseURL: down.URL}
	connection.MaxRetries = new(0)
	var err error
	r.client, err = abbkm.New(connection)
	expect.NoError(r, err)
	t.Cleanup(func() { expect.NoError(r, r.client.Close()) })

	cfg, err := jobs.ParseConfig([]byte(configuration))
	expect.NoError(r, err)
	cfg.Store = store
	r.node, err = jobs.Open(t.Context(), cfg, r.connector())
	expect.NoError(r, err)
	t.Cleanup(func() { expect.NoError(r, r.node.Close()) })

	authenticate, err := sharedPassword()
	expect.NoError(r, err)
	r.handler, err = console.New(r.node, authenticate, console.WithTitle("North plant"), console.WithTimeZone(zone))
	expect.NoError(r, err)
	mux := http.NewServeMux()
	mux.Handle("/console/", r.handler)
	r.url = r.serve(mux) + "/console/"
	return r
}

func (r *rig) connector() jobs.Connector {
	fail := func() error {
		if text := r.fault.Load(); text != nil {
			return errors.New(*text)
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
	logs := jobs.NumberInput("logs", "1000h", func(_ context.Context, last int64, _ jobs.Emit[int]) (int64, error) { return last + 4711, fail() })
	archive := func(_ context.Context, b jobs.Batch) error {
		err := fail()
		if err == nil {
			_, err = r.archived.Write([]byte(b.ID + "\n"))
		}
		return err
	}
	return jobs.Connector{
		Name:    "test",
		Inputs:  []jobs.Input{samples, logs},
		Outputs: []jobs.Output{{Name: "archive", Send: archive}, {Name: longName, Send: func(context.Context, jobs.Batch) error { return fail() }}},
		Sources: map[string]*source.Source{"historian": r.client.Source()}, Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
	}
}

func (r *rig) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	r.Cleanup(server.Close)
	return server.URL
}

// run starts the node, and returns what stops it.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- r.node.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		expect.NoError(r, <-ended)
	})
	r.Cleanup(stop)
	return stop
}

// runIntoTrouble parks the input "logs" and one output, and has "archive" give up every batch.
func (r *rig) runIntoTrouble(fault string) (stop func()) {
	r.Helper()
	r.fault.Store(&fault)
	stop = r.run()
	expect.Eventually(r, "all that can fail has", func() bool {
		s := r.status()
		return s.Inputs[1].Parked == 1 && s.Outputs[0].Failed.Batches == published && s.Outputs[0].Waiting == 0 && s.Outputs[1].Parked == 1
	})
	return stop
}

// openBreaker calls the source, which always fails, until it is cut off.
func (r *rig) openBreaker() {
	r.Helper()
	for range 100 {
		if _, err := r.client.ListTags(r.Context(), nil); errors.Is(err, source.ErrCircuitOpen) {
			return
		}
	}
	r.Fatal("the breaker did not open")
}

func (r *rig) status() jobs.Status {
	r.Helper()
	s, err := r.node.Status(r.Context())
	expect.NoError(r, err)
	return s
}

func (r *rig) settings() jobs.Settings {
	r.Helper()
	s, err := r.node.Settings(r.Context())
	expect.NoError(r, err)
	return s
}

// saved returns what is saved for the input "logs", as JSON.
func (r *rig) saved() string { return r.json(r.settings().Inputs["logs"].Saved) }

func (r *rig) json(value any) string {
	r.Helper()
	text, err := json.Marshal(value)
	expect.NoError(r, err)
	return string(text)
}

func (r *rig) failedBatches() []jobs.FailedBatch {
	r.Helper()
	batches, err := r.node.FailedBatches(r.Context(), "archive", 0, 100)
	expect.NoError(r, err)
	return batches
}

// A visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*rig
	base   string
	http   *http.Client
	header http.Header
}

func (r *rig) stranger(base string) *visitor {
	jar, err := cookiejar.New(nil)
	expect.NoError(r, err)
	return &visitor{r, base, &http.Client{Jar: jar}, http.Header{}}
}

func (r *rig) operator(name string) *visitor { return r.stranger(r.url).signIn(name) }

func (v *visitor) signIn(name string) *visitor {
	v.Helper()
	v.post("", url.Values{"do": {"sign-in"}, "name": {name}, "password": {password}}.Encode()).is(http.StatusOK)
	return v
}

func (v *visitor) get(query string) answer { v.Helper(); return v.send(http.MethodGet, query, "") }
func (v *visitor) post(query, form string) answer {
	v.Helper()
	return v.send(http.MethodPost, query, form)
}

func (v *visitor) send(method, query, form string) answer {
	v.Helper()
	request, err := http.NewRequestWithContext(v.Context(), method, v.base+query, strings.NewReader(form))
	expect.NoError(v, err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.http.Do(request)
	expect.NoError(v, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	expect.NoError(v, err)
	return answer{v.T, method + " " + query + " " + form[:min(len(form), 150)], response.StatusCode, response.Header, response.Request, string(body)}
}

// An answer is the last one after any redirects.
type answer struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	last   *http.Request
	body   string
}

var (
	inlineTag = regexp.MustCompile(`</?(a|strong|span|code)\b[^>]*>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
)

// text returns what a reader sees.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(inlineTag.ReplaceAllString(a.body, ""), " "))), " ")
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("%s: status %d, want %d: %.300s", a.asked, a.status, status, a.text())
	}
	return a
}

// says wants the parts in the text, in this order.
func (a answer) says(parts ...string) answer {
	a.t.Helper()
	rest := a.text()
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			a.t.Errorf("%s does not say %q in its place: %s", a.asked, part, a.text())
			break
		}
	}
	return a
}

// lacks looks in the markup and the headers too.
func (a answer) lacks(parts ...string) answer {
	a.t.Helper()
	var all bytes.Buffer
	_ = a.header.Write(&all) // a buffer does not fail
	for _, part := range parts {
		if strings.Contains(all.String()+a.body, part) {
			a.t.Errorf("%s shows %q", a.asked, part)
		}
	}
	return a
}

// find returns the first group of a pattern in the markup.
func (a answer) find(pattern string) string {
	a.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.body)
	if match == nil {
		a.t.Fatalf("%s has nothing like %s", a.asked, pattern)
	}
	return html.UnescapeString(match[1])
}

// revision returns the one that the form of the input "logs" would send.
func (a answer) revision() string {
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

// A syncText is safe for concurrent use.
type syncText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *syncText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *syncText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}
