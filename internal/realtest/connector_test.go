//go:build real && unix

package realtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

// maxReaction is how long a connector may take to notice that its source has gone, or is back.
const maxReaction = 15 * time.Second

func TestAConnectorReportsAKilledServerAndResumesWhenItIsBack(t *testing.T) {
	// The outage is mostly waiting. The other tests set variables, so they cannot be parallel, and a
	// parallel test would start only after them. This one starts now, and lets them run meanwhile.
	var outage sync.WaitGroup
	outage.Go(func() { t.Run("gitea", collectThroughAnOutage) })
	t.Parallel()
	outage.Wait()
}

func collectThroughAnOutage(t *testing.T) {
	gitea := newGitea(t)
	c := buildConnector(t, generate(t, "issues", gitea.start()), gitea)
	issues := startFiling(t, gitea)
	c.expectCommand("check", 0, "credentials: accepted", "the health check succeeds")
	c.start()
	prometheus := startPrometheus(t, c.address)

	expect.Eventually(t, "records arrive", func() bool { return len(c.records()) >= 50 })
	expect.Eventually(t, "Prometheus sees a ready connector", func() bool { return prometheus.finds(`sturdy_ready == 1`) })
	expect.Equal(t, "the marked operation is the health check", prometheus.finds(`{sturdy_operation="GetVersion"}`), true)
	expect.Equal(t, "an alert is pending or firing", prometheus.finds(`ALERTS`), false)
	expect.Equal(t, "/readyz", c.get("/readyz"), http.StatusOK)
	c.expectCommand("status", 0, "All is well.")

	killed := time.Now()
	gitea.Kill()
	unready := timeUntil(t, killed, "readiness fails", func() bool { return c.get("/readyz") == http.StatusServiceUnavailable })
	expect.Equal(t, "/livez", c.get("/livez"), http.StatusOK)
	c.expectCommand("check", 1, "FAILED  source gitea, address")
	c.expectCommand("status", 1, "source gitea: ")
	alerted := timeUntil(t, killed, "the alert fires", func() bool {
		return prometheus.finds(`ALERTS{alertname="ConnectorSourceDown", alertstate="firing", sturdy_source="gitea"}`)
	})
	// The second back-off is a minute, so only the health check can bring the job back in time.
	var retryAt time.Time
	expect.Eventually(t, "the job is parked for long", func() bool {
		retryAt = c.parkedUntil()
		return time.Until(retryAt) > 3*maxReaction
	})
	expect.Eventually(t, "Prometheus sees the parked job", func() bool { return prometheus.finds(`sturdy_input_parked_jobs > 0`) })

	restarted := time.Now()
	gitea.start()
	back := time.Now()
	if left := retryAt.Sub(back); left < maxReaction {
		t.Fatalf("Gitea took so long to start that the back-off alone would end in %v", left)
	}
	fresh := issues.next()
	resumed := timeUntil(t, back, "a new record arrives", func() bool { return c.records()[fresh] != nil })
	ready := timeUntil(t, back, "readiness succeeds", func() bool { return c.get("/readyz") == http.StatusOK })
	expect.Eventually(t, "the alert ends", func() bool { return prometheus.finds(`sturdy_ready == 1 unless on () ALERTS`) })
	expect.Eventually(t, "more records arrive", func() bool { return c.records()[fresh+50] != nil })
	c.expectCommand("check", 0, "credentials: accepted")
	c.expectCommand("status", 0, "All is well.")

	want := issues.finish()
	expect.Eventually(t, "the last record arrives", func() bool { return c.records()[issues.latest.Load()] != nil })
	c.stop()
	got, duplicates := map[int64]string{}, 0
	for number, titles := range c.records() {
		got[number], duplicates = titles[0], duplicates+len(titles)-1
	}
	fmt.Printf("outage: after the kill: not_ready=%.1fs alert_firing=%.1fs restart=%.1fs\n",
		unready.Seconds(), alerted.Seconds(), restarted.Sub(killed).Seconds())
	fmt.Printf("outage: after the server was back, %.1fs later: new_record=%.1fs ready=%.1fs backoff_left=%.1fs\n",
		back.Sub(restarted).Seconds(), resumed.Seconds(), ready.Seconds(), retryAt.Sub(back).Seconds())
	fmt.Printf("outage: records=%d delivered=%d duplicates=%d\n", len(want), len(got), duplicates)
	if !maps.Equal(got, want) {
		t.Errorf("the files have %v\nand the server has %v", got, want)
	}
	if max(unready, resumed, ready) > maxReaction {
		t.Errorf("the connector took longer than %v", maxReaction)
	}
}

func timeUntil(t *testing.T, from time.Time, what string, holds func() bool) time.Duration {
	t.Helper()
	expect.Eventually(t, what, holds)
	return time.Since(from)
}

// A connectorProcess is the program in testdata/issues. Its retries, breaker and health checks have
// their default settings.
type connectorProcess struct {
	t                      *testing.T
	dir, address, password string
	running                *exec.Cmd
}

func buildConnector(t *testing.T, generated client, gitea giteaServer) *connectorProcess {
	c := &connectorProcess{t: t, dir: t.TempDir(), password: gitea.password}
	generated.run(t, "build", "-o", filepath.Join(c.dir, "issues"), "./cmd")
	c.address = "127.0.0.1:" + servers.FreePorts(t, 1)[0]
	check(t, os.WriteFile(filepath.Join(c.dir, "connector.json"), fmt.Appendf(nil, `{
		"Sources": {"gitea": {"BaseUrl": %q}},
		"Settings": {"User": "plant", "Password": "${GITEA_PASSWORD}", "Repository": %q},
		"Outputs": {"files": {"Type": "jsonl", "Folder": "out"}},
		"Server": {"Address": %q},
		"Log": {"Format": "json"}
	}`, gitea.url+"/api/v1", repository, c.address), 0o600))
	return c
}

func (c *connectorProcess) command(name string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), filepath.Join(c.dir, "issues"), name)
	cmd.Dir, cmd.Env = c.dir, []string{"GITEA_PASSWORD=" + c.password}
	return cmd
}

func (c *connectorProcess) expectCommand(name string, code int, parts ...string) {
	c.t.Helper()
	cmd := c.command(name)
	out, _ := cmd.CombinedOutput() // the exit code is compared
	c.t.Logf("%s:\n%s", name, out)
	expect.Equal(c.t, "the exit code of "+name, cmd.ProcessState.ExitCode(), code)
	for _, part := range parts {
		expect.Equal(c.t, name+" says "+part, strings.Contains(string(out), part), true)
	}
}

func (c *connectorProcess) start() {
	log, err := os.Create(filepath.Join(c.dir, "log"))
	check(c.t, err)
	defer log.Close()
	c.running = c.command("run")
	c.running.Stderr = log
	check(c.t, c.running.Start())
	c.t.Cleanup(func() {
		if _ = c.running.Wait(); c.t.Failed() { // stop may have waited already
			c.t.Logf("the connector's log:\n%s", c.log())
		}
	})
}

func (c *connectorProcess) stop() {
	c.t.Helper()
	check(c.t, c.running.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(maxReaction, func() { _ = c.running.Process.Kill() }).Stop() // Wait reports the kill
	check(c.t, c.running.Wait())
}

func (c *connectorProcess) log() []byte {
	text, err := os.ReadFile(filepath.Join(c.dir, "log"))
	check(c.t, err)
	return text
}

// parkedUntil returns when the latest back-off ends.
func (c *connectorProcess) parkedUntil() (end time.Time) {
	for line := range bytes.Lines(c.log()) {
		var entry struct {
			Time time.Time
			Msg  string
			Wait time.Duration
		}
		if json.Unmarshal(line, &entry) == nil && entry.Msg == "job failed and is parked" {
			end = entry.Time.Add(entry.Wait)
		}
	}
	return end
}

// get returns the status of a response.
func (c *connectorProcess) get(path string) int {
	response, err := http.Get("http://" + c.address + path)
	check(c.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// records returns the title of each delivery of an issue, by the issue's number.
func (c *connectorProcess) records() map[int64][]string {
	files, err := filepath.Glob(filepath.Join(c.dir, "out", "*.jsonl"))
	check(c.t, err)
	titles := map[int64][]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(c.t, err)
		for line := range bytes.Lines(text) {
			var i issue
			check(c.t, json.Unmarshal(line, &i))
			titles[i.Number] = append(titles[i.Number], i.Title)
		}
	}
	return titles
}
