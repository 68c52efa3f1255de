package connector_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestCheckTriesEachStepAndLeavesNothingBehind(t *testing.T) {
	f := newFixture(t).configure(``)
	f.want("check", 0, "ok      configuration", "the next run creates", "ok      source km, address",
		"skipped source km, certificate", "ok      source km, credentials", "ok      source km, response")
	expect.Equal(t, "requests", f.requests.String(), "GET /availability\nGET /tags\n")
	f.want("status", 1, "has not run on the store yet")
	files, err := os.ReadDir(f.dir)
	expect.NoError(t, err)
	expect.Equal(t, "files", len(files), 1)
}

func TestCheckNamesTheStepThatFails(t *testing.T) {
	startTLS := func(f *fixture) {
		f.server.Config.ErrorLog = log.New(io.Discard, "", 0)
		f.server.StartTLS()
		f.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.server.Certificate().Raw})))
	}
	const trust = `"VForge": {"Http": {"Tls": {"Trust": "File", "File": "ca.pem"}}}, "BaseUrl"`
	for want, prepare := range map[string]func(f *fixture){
		"km, address: the server does not accept connections": func(f *fixture) { f.configure(``).server.Close() },
		"km, address: the server does not respond": func(f *fixture) {
			f.configure(``, `"BaseUrl"`, `"VForge": {"Http": {"HealthCheckTimeoutMs": 300}}, "BaseUrl"`)
			f.failWith.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
		},
		"km, certificate: the server's certificate is not trusted": func(f *fixture) { startTLS(f); f.configure(``) },
		"km, certificate: no TLS connection":                       func(f *fixture) { f.configure(``, "http:", "https:") },
		"km, credentials: the server rejected":                     func(f *fixture) { startTLS(f); f.configure(``, `"BaseUrl"`, trust, password, "wrong") },
		"km, credentials: the server refused access":               func(f *fixture) { f.configure(``).fail(http.StatusForbidden) },
		"km, response: the server has no such path":                func(f *fixture) { f.configure(``, `"}},`, `/api"}},`) },
		"km, response: the server reports an error":                func(f *fixture) { f.configure(``).fail(http.StatusBadGateway) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			prepare(f)
			expect.Equal(t, "failed steps", strings.Count(f.want("check", 1, "FAILED  source "+want, "The error was: "), "FAILED"), 1)
		})
	}
}

func TestCheckFindsAnInputThatCannotWork(t *testing.T) {
	f := newFixture(t).configure(``)
	var start string
	f.declare = func(c *connector.Connector, s settings) error {
		km, err := connector.Source(c, "km", abbkm.New, abbkm.WithBasicAuth(s.User, string(s.Password)))
		in := jobs.KeyedTimeInput("samples", "1m", func(ctx context.Context) ([]string, error) {
			_, err := km.ListTags(ctx, nil)
			return []string{"TT-101"}, err
		}, func(ctx context.Context, keys []string, _, _ time.Time, _ jobs.Emit[int]) error {
			_, err := km.ListSamples(ctx, &abbkm.ListSamplesParams{Tag: keys[0]})
			return err
		})
		in.Settings.StartTime = start
		c.Input(in)
		return err
	}
	f.want("check", 1, "credentials: accepted", "FAILED  input samples: a trial read failed. Check the path in BaseUrl", "404 Not Found")
	start = "2999-01-01T00:00:00Z"
	f.want("check", 1, "Jobs.Inputs.samples.StartTime: it lies in the future")
}

func TestCheckSendsNoWrite(t *testing.T) {
	f := newFixture(t).configure(``)
	f.declare = func(c *connector.Connector, s settings) error {
		km, err := connector.Source(c, "km", abbkm.New, abbkm.WithBasicAuth(s.User, string(s.Password)))
		c.Input(jobs.NewInput("writes", "1h", func(ctx context.Context, _ jobs.Emit[int]) error {
			_, err := km.UpdateTag(ctx, &abbkm.UpdateTagParams{ID: "TT-101"})
			return err
		}))
		return err
	}
	f.want("check", 0, "skipped source km, credentials", "skipped input writes")
	expect.Equal(t, "requests", f.requests.String(), "GET /availability\n")
}

func TestSourceWithoutAHealthCheckIsUpIfItResponds(t *testing.T) {
	f := newFixture(t).configure(``)
	f.declare = func(c *connector.Connector, s settings) error {
		_, err := connector.Source(c, "km", messagelogs.New, messagelogs.WithBasicAuth(s.User, string(s.Password)))
		return err
	}
	for status, code := range map[int]int{200: 0, 302: 0, 401: 0, 404: 0, 501: 0, 502: 1, 503: 1} {
		f.failWith.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			expect.Equal(t, "request", r.Method+r.Header.Get("Authorization"), "HEAD")
			w.Header().Set("Location", "http://127.0.0.1:1/login")
			w.WriteHeader(status)
		})))
		f.want("check", code)
	}
}

func TestConnectorMayReplaceAHealthCheck(t *testing.T) {
	f := newFixture(t).configure(``)
	name := "KM"
	f.declare = func(c *connector.Connector, s settings) error {
		err := declareTags(c, s)
		c.HealthCheck(name, func(context.Context) error { return errors.New("it is\x1b[2J rebuilding") })
		return err
	}
	f.want("check", 1, "FAILED  source km, response", "it is [2J rebuilding")
	name = "other"
	f.want("check", 1, `the name of a declared source, not "other"`)
}

func TestSplunkIsChosenInTheFile(t *testing.T) {
	splunk := &logsim.Collector{Token: "right-token"}
	server := httptest.NewServer(splunk)
	defer server.Close()
	output := fmt.Sprintf(`"splunk", "Connection": {"BaseUrl": %q}, "Token": "wrong-token", "Index": "plant", "TimeField": "At"`, server.URL)
	f := newFixture(t).configure(``, `"jsonl", "Folder": "out"`, output)
	f.declare = func(c *connector.Connector, s settings) error {
		c.Input(jobs.NewInput("times", "1h", func(_ context.Context, emit jobs.Emit[struct{ At time.Time }]) error {
			return emit(struct{ At time.Time }{time.Unix(1767225600, 0).UTC()})
		}))
		return declareTags(c, s)
	}
	f.want("check", 1, "FAILED  source files, credentials")
	f.configure(``, `"jsonl", "Folder": "out"`, strings.Replace(output, "wrong", "right", 1))
	f.want("check", 0, "ok      source files, credentials")
	expect.Equal(t, "events from the check", len(splunk.Events()), 0)
	defer f.start()()
	expect.Eventually(t, "the events arrive", func() bool { return len(splunk.Events()) == 2 })
	events, err := json.Marshal(splunk.Events())
	expect.NoError(t, err)
	expect.ErrorSays(t, errors.New(string(events)), "TT-101", "1767225600.000000")
}
