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

// A rig is a client and the collector that it sends to.
type rig struct {
	*testing.T
	hec    *logsim.Collector
	client *splunk.Client

	mu    sync.Mutex
	posts []logsim.Post
}

// newRig gives the collector's first requests the faults.
func newRig(t *testing.T, hec *logsim.Collector, cfg splunk.Config, faults []logsim.Fault, opts ...source.Option) *rig {
	r := &rig{T: t, hec: hec}
	hec.Trouble = func(p logsim.Post) logsim.Fault {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.posts = append(r.posts, p); len(r.posts) <= len(faults) {
			return faults[len(r.posts)-1]
		}
		return logsim.Fault{}
	}
	server := httptest.NewServer(hec)
	t.Cleanup(server.Close)
	cfg.Connection.BaseURL, cfg.Connection.BackoffBaseMs = server.URL, new(0)
	var err error
	r.client, err = splunk.New(cfg, token, opts...)
	expect.NoError(r, err)
	t.Cleanup(func() { expect.NoError(r, r.client.Close()) })
	return r
}

func answer(status int, body string) logsim.Fault { return logsim.Fault{Status: status, Body: body} }

func batchOf(records ...string) jobs.Batch {
	return jobs.Batch{ID: "b-1", Input: "in", Lines: []byte(strings.Join(records, "\n") + "\n")}
}

func (r *rig) send(records ...string) error {
	return r.client.Output("splunk").Send(r.Context(), batchOf(records...))
}

// giveUp runs a node, which retries once what it may, until that gives the batch up.
func (r *rig) giveUp(records ...string) jobs.Exhausted {
	in := jobs.NewInput("in", "1000h", func(_ context.Context, emit jobs.Emit[json.RawMessage]) (err error) {
		for _, record := range records {
			err = errors.Join(err, emit(json.RawMessage(record)))
		}
		return err
	})
	out := r.client.Output("splunk")
	out.Settings.MaxRetries, out.Settings.BackoffSeconds = new(1), new(0.001)
	ctx, stop := context.WithTimeout(r.Context(), time.Minute)
	defer stop()
	var report jobs.Exhausted
	node, err := jobs.Open(ctx, jobs.Config{Store: r.newStore(), TakeoverSeconds: new(5.0)}, jobs.Connector{
		Name:   "test",
		Inputs: []jobs.Input{in}, Outputs: []jobs.Output{out}, Logger: slog.New(slog.DiscardHandler),
		OnExhausted: func(_ context.Context, e jobs.Exhausted) { report = e; stop() },
	})
	expect.NoError(r, err)
	expect.NoError(r, errors.Join(node.Run(ctx), node.Close()))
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

func (r *rig) newStore() jobs.Store {
	data, err := emptyStore()
	expect.NoError(r, err)
	path := filepath.Join(r.TempDir(), "jobs.db")
	expect.NoError(r, os.WriteFile(path, data, 0o600))
	return jobs.Store(path)
}

func (r *rig) requests() []logsim.Post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

type timed struct{ At time.Time }

var timeOfRecord = splunk.TimeOf(func(r timed) time.Time { return r.At })

// large is a record of which only one fits in a request of 1,000 bytes.
var large = strconv.Quote(strings.Repeat("x", 600))

func TestEachEventCarriesItsMetadataItsTimeAndItsPlaceInTheBatch(t *testing.T) {
	r := newRig(t, &logsim.Collector{Token: token}, splunk.Config{Index: "i", Source: "s", Sourcetype: "st", Host: "h", Time: timeOfRecord}, nil)
	expect.NoError(r, r.send(`{"At":"2001-09-09T03:46:40.000123+02:00"}`, `{"n":1}`))
	const rest = `"host":"h","index":"i","source":"s","sourcetype":"st"`
	expect.Equal(t, "body", string(r.requests()[0].Body),
		`{"event":{"At":"2001-09-09T03:46:40.000123+02:00"},"fields":{"batch_id":"b-1","batch_index":"0"},`+rest+`,"time":1000000000.000123}`+"\n"+
			`{"event":{"n":1},"fields":{"batch_id":"b-1","batch_index":"1"},`+rest+"}\n")
	expect.Equal(t, "requests", len(r.requests()), 1)
}

func TestMetadataThatIsNotSetIsLeftToTheToken(t *testing.T) {
	r := newRig(t, &logsim.Collector{}, splunk.Config{}, nil)
	expect.NoError(r, r.send(`1`))
	expect.Equal(t, "body", string(r.requests()[0].Body), `{"event":1,"fields":{"batch_id":"b-1","batch_index":"0"}}`+"\n")
}

func TestRecordsArriveByteForByte(t *testing.T) {
	records := []string{
		`{"z":18446744073709551617,"a":0.10000000000000000000001,"e":1E400,"m":-0}`, `"<a href='x'>&</a>"`, `"\u003c \ud83d\ude00 é \n \/"`,
		"\"\u2028\"", `{"a":1,"a":2}`, `[null,""]`, `false`, `0`, `" "`, `"\ud800"`, "\"\xff\"", strings.Repeat("[", 900) + strings.Repeat("]", 900),
	}
	for _, record := range records {
		r := newRig(t, &logsim.Collector{}, splunk.Config{}, nil)
		if err := r.send(record); err != nil {
			t.Errorf("%.40s: %v", record, err)
			continue
		}
		expect.Equal(t, "record", string(r.hec.Events()[0].Event), record)
	}
}

func TestABatchIsSplitIntoRequestsWithinTheLimit(t *testing.T) {
	// An event with this record takes 500 bytes.
	record := strconv.Quote(strings.Repeat("x", 500-len(`{"event":"","fields":{"batch_id":"b-1","batch_index":"0"}}`+"\n")))
	for limit, requests := range map[int]int{1500: 2, 1499: 3} {
		r := newRig(t, &logsim.Collector{MaxBytes: limit}, splunk.Config{MaxRequestBytes: &limit}, nil)
		expect.NoError(r, r.send(slices.Repeat([]string{record}, 6)...))
		expect.Equal(t, "requests", len(r.requests()), requests)
		expect.Equal(t, "events", len(r.hec.Events()), 6)
		for i, e := range r.hec.Events() {
			expect.Equal(t, "index", e.Fields["batch_index"], strconv.Itoa(i))
		}
	}
}

func TestByDefaultNoRequestExceedsAMillionBytes(t *testing.T) {
	r := newRig(t, &logsim.Collector{MaxBytes: 1_000_000}, splunk.Config{}, nil)
	expect.NoError(r, r.send(slices.Repeat([]string{large}, 1700)...))
	expect.Equal(t, "requests", len(r.requests()), 2)
	expect.Equal(t, "events", len(r.hec.Events()), 1700)
}

func TestARecordThatCannotBeSentGivesItsBatchUpBeforeAnyOfItLeaves(t *testing.T) {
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
			r := newRig(t, &logsim.Collector{}, splunk.Config{MaxRequestBytes: new(1000), Time: timeOfRecord}, nil)
			report := r.giveUp(good, good, record)
			expect.ErrorSays(t, report.Err, "record 2 of batch "+report.Batch, want)
			expect.Equal(t, "attempts", report.Attempts, 1)
			expect.Equal(t, "requests", len(r.requests()), 0)
		})
	}
}

func TestOnlyWhatMayPassIsRetried(t *testing.T) {
	for name, c := range map[string]struct {
		fault              logsim.Fault
		requests, attempts int
		want               string
	}{
		"busy":            {logsim.Busy, 8, 2, "Server is busy"},
		"queue full":      {answer(429, `{"text":"HEC queue is at capacity","code":26}`), 8, 2, "queue is at capacity"},
		"channel full":    {answer(429, `{"text":"HEC ACK channel is at capacity","code":27}`), 8, 2, "channel is at capacity"},
		"200 with a code": {answer(200, `{"text":"Internal server error","code":8}`), 2, 2, "Internal server error"},
		"200 without one": {answer(200, `{"text":"Success"}`), 2, 2, "not a collector's ($.code: a required field is missing); check BaseUrl"},
		"200 of a proxy":  {answer(200, `<html>Sign in</html>`), 2, 2, "SendEvents"},
		"204":             {answer(204, ``), 2, 2, "SendEvents"},
		"bad token":       {answer(403, `{"text":"Invalid token","code":4}`), 1, 1, "Invalid token"},
		"no token":        {answer(401, `{"text":"Token is required","code":2}`), 1, 1, "Token is required"},
		"bad index":       {answer(400, `{"text":"Incorrect index","code":7}`), 1, 1, "Incorrect index"},
		"too large":       {answer(413, `too large`), 1, 1, "set MaxRequestBytes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat([]logsim.Fault{c.fault}, 20))
			report := r.giveUp(`1`)
			expect.ErrorSays(t, report.Err, c.want)
			expect.Equal(t, "attempts", report.Attempts, c.attempts)
			expect.Equal(t, "requests", len(r.requests()), c.requests)
		})
	}
}

func TestABatchThatANearlyFullCollectorAcceptsIsSentOnceAndAcknowledged(t *testing.T) {
	for _, code := range []string{"24", "25"} {
		r := newRig(t, &logsim.Collector{}, splunk.Config{}, []logsim.Fault{
			answer(200, `{"text":"Nearly full","code":`+code+`,"ackId":7}`), answer(200, `{"acks":{"7":false}}`), answer(200, `{"acks":{"7":true}}`),
		})
		expect.NoError(r, r.send(`1`))
		var bodies []string
		for _, p := range r.requests() {
			bodies = append(bodies, strings.TrimSpace(string(p.Body)))
		}
		expect.Equal(t, "requests", strings.Join(bodies, " "), `{"event":1,"fields":{"batch_id":"b-1","batch_index":"0"}} {"acks":[7]} {"acks":[7]}`)
	}
}

func TestWithoutAcknowledgementABatchThatANearlyFullCollectorAcceptsIsSentOnce(t *testing.T) {
	r := newRig(t, &logsim.Collector{}, splunk.Config{}, []logsim.Fault{answer(200, `{"text":"Nearly full","code":24}`)})
	expect.NoError(r, r.send(`1`))
	expect.Equal(t, "requests", len(r.requests()), 1)
}

func TestASuccessThatIsNotTheCollectorsNeitherDropsABatchNorEndsItsRetries(t *testing.T) {
	accepted := answer(200, `{"code":0,"ackId":0}`)
	for name, foreign := range map[string]logsim.Fault{
		"a page with a form":     answer(200, `<html><form><input type="password"></form></html>`),
		"a page drawn by script": answer(200, `<!DOCTYPE html><div id="app"></div><script src="/app.js"></script>`),
		"text":                   answer(200, `OK`),
		"other JSON":             answer(200, `{"ok":true}`),
		"no content":             answer(204, ``),
		"queued":                 answer(202, ``),
	} {
		for operation, faults := range map[string][]logsim.Fault{"SendEvents": {foreign}, "QueryAcks": {accepted, foreign}} {
			t.Run(name+" for "+operation, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat(faults, 2))
				report := r.giveUp(`1`)
				expect.Equal(t, "attempts", report.Attempts, 2)
				expect.Equal(t, "requests", len(r.requests()), 2*len(faults))
				expect.ErrorSays(t, report.Err, operation, "BaseUrl")
				expect.NoError(r, r.send(`1`))
				expect.Equal(t, "events once the collector is back", len(r.hec.Events()), 1)
			})
		}
	}
}

func TestARequestWhoseAnswerIsLostIsRepeatedWithTheSameFields(t *testing.T) {
	r := newRig(t, &logsim.Collector{Acknowledge: true}, splunk.Config{}, []logsim.Fault{logsim.Busy, {LoseAnswer: true}})
	expect.NoError(r, r.send(`1`))
	expect.Equal(t, "events", len(r.hec.Events()), 2)
	expect.Equal(t, "the repeat", string(r.requests()[2].Body), string(r.requests()[1].Body))
}

func TestARefusedEventIsNamedByItsPlaceInTheBatch(t *testing.T) {
	refusal := answer(400, `{"text":"Invalid data format","code":6,"invalid-event-number":1}`)
	r := newRig(t, &logsim.Collector{}, splunk.Config{MaxRequestBytes: new(1000)}, []logsim.Fault{{}, refusal})
	expect.ErrorSays(t, r.send(large, `1`, large, `{}`), "record 3 of batch b-1", "Invalid data format")
}

func TestSendReturnsOnlyOnceEveryRequestIsAcknowledged(t *testing.T) {
	r := newRig(t, &logsim.Collector{Acknowledge: true}, splunk.Config{MaxRequestBytes: new(1000)},
		[]logsim.Fault{{}, {}, answer(200, `{"acks":{"0":false,"1":true}}`), answer(200, `{"acks":{"7":true}}`), logsim.Busy})
	expect.NoError(r, r.send(large, large))
	var queries []string
	for _, p := range r.requests()[2:] {
		queries = append(queries, strings.TrimSpace(string(p.Body)))
	}
	expect.Equal(t, "queries", strings.Join(queries, " "), `{"acks":[0,1]} {"acks":[0]} {"acks":[0]} {"acks":[0]}`)
}

func TestABatchThatIsNeverAcknowledgedFailsAndIsRetried(t *testing.T) {
	for _, key := range []string{"ackId", "ackID"} {
		// The one answer serves for events and for queries.
		fault := answer(200, `{"code":0,"`+key+`":0,"acks":{"0":false}}`)
		r := newRig(t, &logsim.Collector{}, splunk.Config{AckTimeoutSeconds: new(0.01)}, slices.Repeat([]logsim.Fault{fault}, 20))
		report := r.giveUp(`1`)
		expect.ErrorSays(t, report.Err, "not known to be indexed", "AckTimeoutSeconds")
		expect.Equal(t, "attempts", report.Attempts, 2)
	}
}

func TestTheWaitForAnAcknowledgementEndsWithTheContext(t *testing.T) {
	r := newRig(t, &logsim.Collector{Acknowledge: true}, splunk.Config{}, []logsim.Fault{{Forget: true}})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := r.client.Output("splunk").Send(ctx, batchOf(`1`)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestOneAcknowledgementDoesNotStandForTwoRequests(t *testing.T) {
	// The collector takes a request, restarts without it, and counts from 0 again.
	r := newRig(t, &logsim.Collector{Acknowledge: true}, splunk.Config{MaxRequestBytes: new(1000)}, []logsim.Fault{answer(200, `{"code":0,"ackId":0}`)})
	expect.ErrorSays(t, r.send(large, large), "the same ackId")
}

func TestAChannelIsKeptUntilABatchFailsOnIt(t *testing.T) {
	r := newRig(t, &logsim.Collector{Acknowledge: true}, splunk.Config{AckTimeoutSeconds: new(0.01)}, []logsim.Fault{{}, {}, {Forget: true}})
	expect.NoError(r, r.send(`1`))
	expect.ErrorSays(t, r.send(`2`), "no acknowledgement")
	expect.NoError(r, r.send(`2`))
	posts := r.requests()
	expect.Equal(t, "the second batch's channel", posts[2].Channel, posts[0].Channel)
	expect.Equal(t, "the channel is kept after a failure", posts[len(posts)-1].Channel == posts[0].Channel, false)
}

func TestTheTokenIsInNoErrorLogOrPrintout(t *testing.T) {
	var seen strings.Builder
	logger := slog.New(slog.NewJSONHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
	echo := `{"code":4,"text":"` + token + ` in Splunk ` + token + ` is unknown"}`
	for _, fault := range []logsim.Fault{answer(200, echo), answer(401, echo), answer(403, echo), answer(503, echo), answer(200, `{"code":"`+token+`"}`), answer(200, token), {Reset: true}} {
		r := newRig(t, &logsim.Collector{}, splunk.Config{}, slices.Repeat([]logsim.Fault{fault}, 4), source.WithLogger(logger))
		err := r.send(`1`)
		expect.ErrorSays(t, err, "SendEvents")
		for _, value := range []any{err, r.client, r.client.Output("splunk"), r.client.Source(), r.client.Source().RecentFailures()} {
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
