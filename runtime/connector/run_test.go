package connector_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// quickServer has waits that are short, except for those that a source's return should end.
const quickServer = `"Server": {"Address": "127.0.0.1:0"}, "Health": {"IntervalSeconds": 0.05},
	"Jobs": {"Http": {"MaxRetries": 1, "RetryIntervalMs": 1}, "InputDefaults": {"BackoffSeconds": 3600}},`

func TestRunCollectsAndStatusShowsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(`"Log": {"Format": "JSON"},`)
	stop := f.start()
	f.waitForRecords()
	f.want("status", 0, "source km", "input tags", "output files", "All is well.")
	stop()
	for line := range strings.Lines(f.log.String()) {
		expect.Equal(t, line+" is JSON", json.Valid([]byte(line)), true)
	}

	f.server.Close()
	var status struct {
		Problems []string
		Inputs   []struct{ Name, State string }
	}
	expect.NoError(t, json.Unmarshal([]byte(f.want("status -json", 1)), &status))
	expect.Equal(t, "status", fmt.Sprint(status), "{[source km: the server does not accept connections] [{tags idle}]}")
}

func TestReadinessFollowsTheSourceAndItsReturnEndsEveryWait(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(quickServer, `"BaseUrl"`,
		`"VForge": {"Http": {"CircuitBreakerFailedAttempts": 2, "CircuitBreakerRestMs": 3600000}}, "BaseUrl"`)
	f.fail(http.StatusBadGateway)
	f.start()
	f.waitFor("/readyz", "503 not ready\nsource km: the server reports an error of its own")
	f.waitFor("/livez", "200 live\nsource km")
	f.waitFor("/metrics", `sturdy_source_up{sturdy_source="km"} 0`, `sturdy_breaker_open_ratio{sturdy_source="km"} 1`,
		`sturdy_input_parked_jobs{sturdy_input="tags"} 1`, "sturdy_ready 0")

	f.failWith.Store(nil)
	f.waitForRecords()
	f.waitFor("/readyz", "200 ready")
	f.fail(http.StatusServiceUnavailable)
	f.waitFor("/readyz", "503 not ready")
	expect.Equal(t, "changes that were logged", strings.Count(f.log.String(), `"a source is `), 3)
}

func TestWaitThatTheSourceAskedForOutlastsItsReturn(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(quickServer, `"BaseUrl"`, `"VForge": {"Http": {"MaxPauseMs": 1}}, "BaseUrl"`)
	f.fail(http.StatusServiceUnavailable, "Retry-After", "3600")
	f.start()
	f.waitFor("/metrics", `sturdy_input_parked_jobs{sturdy_input="tags"} 1`)
	f.failWith.Store(nil)
	f.waitFor("/readyz", "200 ready")
	// Each check begins only once the previous one has retried what it would.
	checks := strings.Count(f.requests.String(), "/availability")
	expect.Eventually(t, "more checks are made", func() bool { return strings.Count(f.requests.String(), "/availability") > checks+2 })
	f.want("status", 1, "parked", "input tags: a job is failing")
}

func TestOverdueRecordsAreNotReady(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(`"Server": {"Address": "127.0.0.1:0"}, "Health": {"MaxOverdueSeconds": 0.1},`)
	f.declare = func(c *connector.Connector, s settings) error {
		in := jobs.TimeInput("old", "1m", func(context.Context, time.Time, time.Time, jobs.Emit[int]) error { return errors.New("private") })
		in.Settings.StartTime = time.Now().Add(-time.Hour).Format(time.RFC3339)
		c.Input(in)
		c.Output(jobs.Output{Name: "down", Send: func(context.Context, jobs.Batch) error { return errors.New("private") }})
		return declareTags(c, s)
	}
	f.start()
	f.waitFor("/readyz", "503", "input old: records are overdue by 5", "output down: records have waited")
	expect.Equal(t, "names the healthy input, or an error", strings.Contains(f.get("/readyz"), "tags") || strings.Contains(f.get("/readyz"), "private"), false)
}

func TestMetricsDoNotGrowWithTheKeys(t *testing.T) {
	t.Parallel()
	series := map[int]int{}
	for _, count := range []int{3, 3000} {
		f := newFixture(t).configure(quickServer)
		f.declare = func(c *connector.Connector, s settings) error {
			in := jobs.KeyedTimeInput("keyed", "1h", func(context.Context) (keys []string, _ error) {
				for i := range count {
					keys = append(keys, fmt.Sprint("key ", i))
				}
				return keys, nil
			}, func(context.Context, []string, time.Time, time.Time, jobs.Emit[int]) error { return nil })
			c.Input(in)
			return declareTags(c, s)
		}
		stop := f.start()
		f.waitForRecords()
		f.waitFor("/metrics", fmt.Sprintf(`sturdy_input_keys{sturdy_input="keyed",sturdy_key_state="idle"} %d`, count), `sturdy_operation="GetAvailability"`,
			`sturdy_input_late_records_total{sturdy_input="keyed"} 0`, `sturdy_output_backlog_records{sturdy_output="files"} 0`)
		series[count] = strings.Count(f.get("/metrics"), "\nsturdy_")
		stop()
	}
	expect.Equal(t, "series", series[3000], series[3])
}

func TestConsoleNeedsItsPasswordAndMayUseTLS(t *testing.T) {
	t.Parallel()
	plain := newFixture(t).configure(quickServer)
	plain.start()
	plain.waitFor("/", "404 The console is off")
	plain.waitFor("/healthy", "404")

	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	f := newFixture(t).configure(`"Server": {"Address": "127.0.0.1:0", "ConsolePassword": "long enough to pass", "Tls": {"CertFile": "cert.pem", "KeyFile": "key.pem"}},`)
	f.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	f.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	f.start()
	page := f.getWith(donor.Client(), "https://"+f.address()+"/")
	expect.Equal(t, "asks for the password, and shows no input", strings.Contains(page, `type="password"`) && !strings.Contains(page, "tags"), true)
}

func TestSecondCopyStopsAtThePort(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(quickServer)
	f.start()
	newFixture(t).configure(quickServer, "127.0.0.1:0", f.address()).want("run", 1, "Server.Address: listen")
}

func TestBackgroundWorkCanStopTheConnector(t *testing.T) {
	t.Parallel()
	f := newFixture(t).configure(``)
	f.declare = func(c *connector.Connector, s settings) error {
		c.Go(func(ctx context.Context, _ *jobs.Node) error { <-ctx.Done(); return ctx.Err() })
		c.Go(func(ctx context.Context, node *jobs.Node) error { return node.RunNow(ctx, "missing") })
		return declareTags(c, s)
	}
	f.want("run", 1, `plant: input "missing": not found`)
}
