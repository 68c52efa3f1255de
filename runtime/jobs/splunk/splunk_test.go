package splunk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
	"github.com/sturdy/sturdy/runtime/source"
)

const token = "5ec4e7aa-0000-4000-8000-00000000c0de"

// A fixture is a client and the collector that it sends to.
type fixture struct {
	*testing.T
	hec    *logsim.Collector
	client *splunk.Client

	mu    sync.Mutex
	posts []logsim.Post
}

// newFixture injects the faults into the collector's first requests, in order.
func newFixture(t *testing.T, hec *logsim.Collector, cfg splunk.Config, faults []logsim.Fault, opts ...source.Option) *fixture {
	f := &fixture{T: t, hec: hec}
	hec.Inject = func(p logsim.Post) logsim.Fault {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.posts = append(f.posts, p); len(f.posts) <= len(faults) {
			return faults[len(f.posts)-1]
		}
		return logsim.Fault{}
	}
	server := httptest.NewServer(hec)
	t.Cleanup(server.Close)
	cfg.Connection.BaseURL, cfg.Connection.BackoffBaseMs = server.URL, new(0)
	var err error
	f.client, err = splunk.New(cfg, token, opts...)
	expect.NoError(f, err)
	t.Cleanup(func() { expect.NoError(f, f.client.Close()) })
	return f
}

func respond(status int, body string) logsim.Fault { return logsim.Fault{Status: status, Body: body} }

func batchOf(records ...string) jobs.Batch {
	return jobs.Batch{ID: "b-1", Input: "in", Lines: []byte(strings.Join(records, "\n") + "\n")}
}

func (f *fixture) send(records ...string) error {
	return f.client.Output("splunk").Send(f.Context(), batchOf(records...))
}

// runUntilGivenUp runs a node that allows one retry, until it gives up the batch.
func (f *fixture) runUntilGivenUp(records ...string) jobs.Exhausted {
	in := jobs.NewInput("in", "1000h", func(_ context.Context, emit jobs.Emit[json.RawMessage]) (err error) {
		for _, record := range records {
			err = errors.Join(err, emit(json.RawMessage(record)))
		}
		return err
	})
	out := f.client.Output("splunk")
	out.Settings.MaxRetries, out.Settings.BackoffSeconds = new(1), new(0.001)
	ctx, stop := context.WithTimeout(f.Context(), time.Minute)
	defer stop()
	var report jobs.Exhausted
	node, err := jobs.Open(ctx, jobs.Config{Store: f.newStore(), TakeoverSeconds: new(5.0)}, jobs.Connector{
		Name:   "test",
		Inputs: []jobs.Input{in}, Outputs: []jobs.Output{out}, Logger: slog.New(slog.DiscardHandler),
		OnExhausted: func(_ context.Context, e jobs.Exhausted) { report = e; stop() },
	})
	expect.NoError(f, err)
	expect.NoError(f, errors.Join(node.Run(ctx), node.Close()))
	return report
}

// emptyStore is migrated once, which takes a second under the race detector.
var emptyStore = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "sturdy-splunk")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "jobs.db")
	idle := jobs.Output{Name: "splunk", Send: func(context.Context, jobs.Batch) error { return nil }}
	node, err := jobs.Open(context.Background(), jobs.Config{Store: jobs.Store(path)}, jobs.Connector{Name: "test", Outputs: []jobs.Output{idle}})
	if err == nil {
		err = node.Close()
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

func (f *fixture) newStore() jobs.Store {
	data, err := emptyStore()
	expect.NoError(f, err)
	path := filepath.Join(f.TempDir(), "jobs.db")
	expect.NoError(f, os.WriteFile(path, data, 0o600))
	return jobs.Store(path)
}

func (f *fixture) requests() []logsim.Post {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.posts)
}

type timed struct{ At time.Time }

var timeOfRecord = splunk.TimeOf(func(record timed) time.Time { return record.At })

// large is a record so big that a request of 1,000 bytes holds only one.
var large = strconv.Quote(strings.Repeat("x", 600))

func TestEachEventCarriesItsMetadataItsTimeAndItsIndexInTheBatch(t *testing.T) {
	f := newFixture(t, &logsim.Collector{Token: token}, splunk.Config{Index: "i", Source: "s", Sourcetype: "st", Host: "h", Time: timeOfRecord}, nil)
	expect.NoError(f, f.send(`{"At":"2001-09-09T03:46:40.000123+02:00"}`, `{"n":1}`))
	const rest = `"host":"h","index":"i","source":"s","sourcetype":"st"`
	expect.Equal(t, "body", string(f.requests()[0].Body),
		`{"event":{"At":"2001-09-09T03:46:40.000123+02:00"},"fields":{"batch_id":"b-1","batch_index":"0"},`+rest+`,"time":1000000000.000123}`+"\n"+
			`{"event":{"n":1},"fields":{"batch_id":"b-1","batch_index":"1"},`+rest+"}\n")
	expect.Equal(t, "requests", len(f.requests()), 1)
}

func TestMetadataThatIsNotSetIsLeftToTheToken(t *testing.T) {
	f := newFixture(t, &logsim.Collector{}, splunk.Config{}, nil)
	expect.NoError(f, f.send(`1`))
	expect.Equal(t, "body", string(f.requests()[0].Body), `{"event":1,"fields":{"batch_id":"b-1","batch_index":"0"}}`+"\n")
}

func TestRecordsArriveByteForByte(t *testing.T) {
	records := []string{
		`{"z":18446744073709551617,"a":0.10000000000000000000001,"e":1E400,"m":-0}`, `"<a href='x'>&</a>"`, `"\u003c \ud83d\ude00 é \n \/"`,
		"\"\u2028\"", `{"a":1,"a":2}`, `[null,""]`, `false`, `0`, `" "`, `"\ud800"`, "\"\xff\"", strings.Repeat("[", 900) + strings.Repeat("]", 900),
	}
	for _, record := range records {
		f := newFixture(t, &logsim.Collector{}, splunk.Config{}, nil)
		if err := f.send(record); err != nil {
			t.Errorf("%.40s: %v", record, err)
			continue
		}
		expect.Equal(t, "record", string(f.hec.Events()[0].Event), record)
	}
}

func TestABatchIsSplitIntoRequestsWithinTheLimit(t *testing.T) {
	// An event with this record takes 500 bytes.
	record := strconv.Quote(strings.Repeat("x", 500-len(`{"event":"","fields":{"batch_id":"b-1","batch_index":"0"}}`+"\n")))
	for limit, requests := range map[int]int{1500: 2, 1499: 3} {
		f := newFixture(t, &logsim.Collector{MaxBytes: limit}, splunk.Config{MaxRequestBytes: &limit}, nil)
		expect.NoError(f, f.send(slices.Repeat([]string{record}, 6)...))
		expect.Equal(t, "requests", len(f.requests()), requests)
		expect.Equal(t, "events", len(f.hec.Events()), 6)
		for i, e := range f.hec.Events() {
			expect.Equal(t, "index", e.Fields["batch_index"], strconv.Itoa(i))
		}
	}
}

func TestByDefaultNoRequestExceedsAMillionBytes(t *testing.T) {
	f := newFixture(t, &logsim.Collector{MaxBytes: 1_000_000}, splunk.Config{}, nil)
	expect.NoError(f, f.send(slices.Repeat([]string{large}, 1700)...))
	expect.Equal(t, "requests", len(f.requests()), 2)
	expect.Equal(t, "events", len(f.hec.Events()), 1700)
}

func TestARecordThatCannotBeSentGivesItsBatchUpBeforeAnyOfItIsSent(t *testing.T) {
	good := `{"pad":` + large + `}`
	for record, want := range map[string]string{
		`null`:                                  "it is null, and Splunk takes no blank event",
		`""`:                                    `it is "", and Splunk takes no blank event`,
		`"metric"`:                              "takes for a metric",
		`{"At":"2286-11-20T17:46:40Z"}`:         "read its seconds as milliseconds",
		`{"At":"yesterday"}`:                    "its time cannot be used",
		`{"At":"1969-12-31T23:59:59.5Z"}`:       "before 1970",
		`{"a":` + large + `,"b":` + large + `}`: "MaxRequestBytes is 1000",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, &logsim.Collector{}, splunk.Config{MaxRequestBytes: new(1000), Time: timeOfRecord}, nil)
			report := f.runUntilGivenUp(good, good, record)
			expect.ErrorSays(t, report.Err, "record 2 of batch "+report.Batch, want)
			expect.Equal(t, "attempts", report.Attempts, 1)
			expect.Equal(t, "requests", len(f.requests()), 0)
		})
	}
}

func TestOnlyTransientErrorsAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		fault              logsim.Fault
		requests, attempts int
		want               string
	}{
		"busy":            {logsim.Busy, 8, 2, "Server is busy"},
		"queue full":      {respond(429, `{"text":"HEC queue is at capacity","code":26}`), 8, 2, "queue is at capacity"},
		"channel full":    {respond(429, `{"text":"HEC ACK channel is at capacity","code":27}`), 8, 2, "channel is at capacity"},
		"200 with a code": {respond(200, `{"text":"Internal server error","code":8}`), 2, 2, "Internal server error"},
		"200 without one": {respond(200, `{"text":"Success"}`), 2, 2, "not a collector's ($.code: a required field is missing); check BaseUrl"},
		"200 of a proxy":  {respond(200, `<html>Sign in</html>`), 2, 2, "SendEvents"},
		"204":             {respond(204, ``), 2, 2, "SendEvents"},
		"bad token":       {respond(403, `{"text":"Invalid token","code":4}`), 1, 1, "Invalid token"},
		"no token":        {respond(401, `{"text":"Token is required","code":2}`), 1, 1, "Token is required"},
		"bad index":       {respond(400, `{"text":"Incorrect index","code":7}`), 1, 1, "Incorrect index"},
		"too large":       {respond(413, `too large`), 1, 1, "set MaxRequestBytes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat([]logsim.Fault{c.fault}, 20))
			report := f.runUntilGivenUp(`1`)
			expect.ErrorSays(t, report.Err, c.want)
			expect.Equal(t, "attempts", report.Attempts, c.attempts)
			expect.Equal(t, "requests", len(f.requests()), c.requests)
		})
	}
}

func TestABatchThatANearlyFullCollectorAcceptsIsSentOnceAndAcknowledged(t *testing.T) {
	for _, code := range []string{"24", "25"} {
		f := newFixture(t, &logsim.Collector{}, splunk.Config{}, []logsim.Fault{
			respond(200, `{"text":"Nearly full","code":`+code+`,"ackId":7}`), respond(200, `{"acks":{"7":false}}`), respond(200, `{"acks":{"7":true}}`),
		})
		expect.NoError(f, f.send(`1`))
		var bodies []string
		for _, p := range f.requests() {
			bodies = append(bodies, strings.TrimSpace(string(p.Body)))
		}
		expect.Equal(t, "requests",
			strings.Join(bodies, " "), `{"event":1,"fields":{"batch_id":"b-1","batch_index":"0"}} {"acks":[7]} {"acks":[7]}`)
	}
}

func TestWithoutAcknowledgementABatchThatANearlyFullCollectorAcceptsIsSentOnce(t *testing.T) {
	f := newFixture(t, &logsim.Collector{}, splunk.Config{}, []logsim.Fault{respond(200, `{"text":"Nearly full","code":24}`)})
	expect.NoError(f, f.send(`1`))
	expect.Equal(t, "requests", len(f.requests()), 1)
}

func TestASuccessThatIsNotTheCollectorsNeitherDropsABatchNorEndsItsRetries(t *testing.T) {
	accepted := respond(200, `{"code":0,"ackId":0}`)
	for name, foreign := range map[string]logsim.Fault{
		"a page with a form":     respond(200, `<html><form><input type="password"></form></html>`),
		"a page drawn by script": respond(200, `<!DOCTYPE html><div id="app"></div><script src="/app.js"></script>`),
		"text":                   respond(200, `OK`),
		"other JSON":             respond(200, `{"ok":true}`),
		"no content":             respond(204, ``),
		"queued":                 respond(202, ``),
	} {
		for operation, faults := range map[string][]logsim.Fault{"SendEvents": {foreign}, "QueryAcks": {accepted, foreign}} {
			t.Run(name+" for "+operation, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat(faults, 2))
				report := f.runUntilGivenUp(`1`)
				expect.Equal(t, "attempts", report.Attempts, 2)
				expect.Equal(t, "requests", len(f.requests()), 2*len(faults))
				expect.ErrorSays(t, report.Err, operation, "BaseUrl")
				expect.NoError(f, f.send(`1`))
				expect.Equal(t, "events once the collector is back", len(f.hec.Events()), 1)
			})
		}
	}
}

func TestARequestWhoseResponseIsLostIsRepeatedWithTheSameFields(t *testing.T) {
	f := newFixture(t, &logsim.Collector{Acknowledge: true}, splunk.Config{}, []logsim.Fault{logsim.Busy, {LoseAnswer: true}})
	expect.NoError(f, f.send(`1`))
	expect.Equal(t, "events", len(f.hec.Events()), 2)
	expect.Equal(t, "the repeat", string(f.requests()[2].Body), string(f.requests()[1].Body))
}

func TestARefusedEventIsNamedByItsIndexInTheBatch(t *testing.T) {
	refusal := respond(400, `{"text":"Invalid data format","code":6,"invalid-event-number":1}`)
	f := newFixture(t, &logsim.Collector{}, splunk.Config{MaxRequestBytes: new(1000)}, []logsim.Fault{{}, refusal})
	expect.ErrorSays(t, f.send(large, `1`, large, `{}`), "record 3 of batch b-1", "Invalid data format")
}

func TestSendReturnsOnlyOnceEveryRequestIsAcknowledged(t *testing.T) {
	f := newFixture(t, &logsim.Collector{Acknowledge: true}, splunk.Config{MaxRequestBytes: new(1000)},
		[]logsim.Fault{{}, {}, respond(200, `{"acks":{"0":false,"1":true}}`), respond(200, `{"acks":{"7":true}}`), logsim.Busy})
	expect.NoError(f, f.send(large, large))
	var queries []string
	for _, p := range f.requests()[2:] {
		queries = append(queries, strings.TrimSpace(string(p.Body)))
	}
	expect.Equal(t, "queries", strings.Join(queries, " "), `{"acks":[0,1]} {"acks":[0]} {"acks":[0]} {"acks":[0]}`)
}

func TestABatchThatIsNeverAcknowledgedFailsAndIsRetried(t *testing.T) {
	for _, key := range []string{"ackId", "ackID"} {
		// The same response serves for events and for queries.
		fault := respond(200, `{"code":0,"`+key+`":0,"acks":{"0":false}}`)
		f := newFixture(t, &logsim.Collector{}, splunk.Config{AckTimeoutSeconds: new(0.01)}, slices.Repeat([]logsim.Fault{fault}, 20))
		report := f.runUntilGivenUp(`1`)
		expect.ErrorSays(t, report.Err, "not known to be indexed", "AckTimeoutSeconds")
		expect.Equal(t, "attempts", report.Attempts, 2)
	}
}

func TestTheWaitForAnAcknowledgementEndsWithTheContext(t *testing.T) {
	f := newFixture(t, &logsim.Collector{Acknowledge: true}, splunk.Config{}, []logsim.Fault{{Forget: true}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sent := make(chan error, 1)
	go func() { sent <- f.client.Output("splunk").Send(ctx, batchOf(`1`)) }()
	expect.Eventually(t, "the output asks for the acknowledgement", func() bool { return len(f.requests()) > 1 })
	cancel()
	if err := <-sent; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOneAcknowledgementDoesNotCoverTwoRequests(t *testing.T) {
	// The collector takes a request, restarts without it, and counts from 0 again.
	f := newFixture(t, &logsim.Collector{Acknowledge: true}, splunk.Config{MaxRequestBytes: new(1000)}, []logsim.Fault{respond(200, `{"code":0,"ackId":0}`)})
	expect.ErrorSays(t, f.send(large, large), "the same ackId")
}

func TestAChannelIsKeptUntilABatchFailsOnIt(t *testing.T) {
	f := newFixture(t, &logsim.Collector{Acknowledge: true}, splunk.Config{AckTimeoutSeconds: new(0.01)}, []logsim.Fault{{}, {}, {Forget: true}})
	expect.NoError(f, f.send(`1`))
	expect.ErrorSays(t, f.send(`2`), "no acknowledgement")
	expect.NoError(f, f.send(`2`))
	posts := f.requests()
	expect.Equal(t, "the second batch's channel", posts[2].Channel, posts[0].Channel)
	expect.Equal(t, "the channel is kept after a failure", posts[len(posts)-1].Channel == posts[0].Channel, false)
}

func TestTheTokenIsInNoErrorLogOrPrintout(t *testing.T) {
	var seen strings.Builder
	logger := slog.New(slog.NewJSONHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
	echo := `{"code":4,"text":"` + token + ` in Splunk ` + token + ` is unknown"}`
	for _, fault := range []logsim.Fault{respond(200, echo), respond(401, echo), respond(403, echo), respond(503, echo), respond(200, `{"code":"`+token+`"}`), respond(200, token), {Reset: true}} {
		f := newFixture(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat([]logsim.Fault{fault}, 4), source.WithLogger(logger))
		err := f.send(`1`)
		expect.ErrorSays(t, err, "SendEvents")
		for _, value := range []any{err, f.client, f.client.Output("splunk"), f.client.Source(), f.client.Source().RecentFailures()} {
			fmt.Fprintf(&seen, "%v %+[1]v %#[1]v %[1]s\n", value)
			logger.Info("", "value", value)
		}
	}
	for line := range strings.Lines(seen.String()) {
		if strings.Contains(line, token) {
			t.Errorf("the token is in %s", line)
		}
	}
}

func TestABadSettingOrTokenFailsAtStart(t *testing.T) {
	const at = `"Connection": {"BaseUrl": "http://127.0.0.1:1"}`
	for _, c := range []struct{ settings, token, want string }{
		{at, "", "the token is empty"},
		{at, token + "\n", "line break"},
		{at, "Splunk " + token, "without that word"},
		{``, token, "BaseUrl: missing"},
		{`"Connection": {"BaseUrl": "http://127.0.0.1:1/services/collector/event"}`, token, `leave out "/services/collector"`},
		{at + `, "MaxRequestBytes": 0`, token, "MaxRequestBytes"},
		{at + `, "AckTimeoutSeconds": -1`, token, "AckTimeoutSeconds"},
	} {
		var cfg splunk.Config
		if err := json.Unmarshal([]byte("{"+c.settings+"}"), &cfg); err != nil {
			t.Fatal(err)
		}
		_, err := splunk.New(cfg, c.token)
		expect.ErrorSays(t, err, c.want)
		expect.Equal(t, "the error quotes the token", strings.Contains(fmt.Sprint(err), token), false)
	}
}
