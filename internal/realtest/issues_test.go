//go:build real && unix

package realtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
)

const (
	repository = "alarms"
	issuesPath = "/repos/plant/" + repository + "/issues"
)

type issue struct {
	Number int64
	Title  string
}

// An issueFiler files issues one after the other, whether or not Gitea is up. It uses no generated
// client, so that a bug in one cannot cancel itself out.
type issueFiler struct {
	t     *testing.T
	gitea giteaServer
	// latest is the number of the last issue that Gitea has confirmed.
	latest atomic.Int64
	stop   func()
}

func startFiling(t *testing.T, gitea giteaServer) *issueFiler {
	f := &issueFiler{t: t, gitea: gitea}
	check(t, f.call(http.MethodPost, "/user/repos", fmt.Sprintf(`{"name": %q, "private": true}`, repository), &struct{}{}))
	ctx, cancel := context.WithCancel(t.Context())
	var filing sync.WaitGroup
	filing.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			var filed issue
			if f.call(http.MethodPost, issuesPath, fmt.Sprintf(`{"title": "Sensor %d reads 900 °C"}`, n), &filed) == nil {
				f.latest.Store(filed.Number)
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
	f.stop = func() {
		cancel()
		filing.Wait()
	}
	t.Cleanup(f.stop)
	return f
}

func (f *issueFiler) call(method, path, body string, result any) error {
	req, err := http.NewRequestWithContext(f.t.Context(), method, f.gitea.url+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.SetBasicAuth("plant", f.gitea.password)
	req.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New(response.Status)
	}
	return json.NewDecoder(response.Body).Decode(result)
}

// next waits for another issue to be filed, and returns its number.
func (f *issueFiler) next() int64 {
	before := f.latest.Load()
	expect.Eventually(f.t, "an issue is filed", func() bool { return f.latest.Load() > before })
	return f.latest.Load()
}

// finish stops filing, and returns the title of each issue that Gitea holds.
func (f *issueFiler) finish() map[int64]string {
	f.stop()
	titles := map[int64]string{}
	for page := 1; ; page++ {
		var issues []issue
		check(f.t, f.call(http.MethodGet, fmt.Sprint(issuesPath, "?page=", page), "", &issues))
		if len(issues) == 0 {
			return titles
		}
		for _, i := range issues {
			titles[i.Number] = i.Title
		}
	}
}
