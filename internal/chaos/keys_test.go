//go:build chaos && unix

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
)

const (
	tagCount, tagKills = 200, 15
	// Each tag has a value every valueInterval. Of every ten values, one appears valueLateness late, and
	// one is corrected that long after it appeared. Only a recheck can find these.
	valueInterval, valueLateness = 250 * time.Millisecond, 2 * time.Second
)

func TestEveryValueOfEveryKeyArrivesOnceHoweverLate(t *testing.T) {
	program := filepath.Join(t.TempDir(), "tagnode")
	if out, err := exec.Command("go", "build", "-tags", "chaos", "-o", program, "./tagnode").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var both sync.WaitGroup
	both.Go(func() { t.Run("sqlite", func(t *testing.T) { collectTags(t, program, newSQLite(t), 1) }) })
	both.Go(func() { t.Run("postgres", func(t *testing.T) { collectTags(t, program, newPostgres(t), 3) }) })
	both.Wait()
}

func collectTags(t *testing.T, program string, s *store, nodes int) {
	h, random := newHistorian(t), rand.New(rand.NewPCG(*seed, 4))
	c := newCluster(t, program, nodes, s.location, nil)
	expect.NoError(t, os.WriteFile(c.configFile(), fmt.Appendf(nil, `{"Settings": {"Server": %q}, "Log": {"Format": "json"},
		"Jobs": {"Store": %q, "TakeoverSeconds": %v,
		"InputDefaults": {"Schedule": "1s", "StartTime": %q, "SettleSeconds": 0, "RecheckSeconds": %v, "SplitSeconds": 5,
			"GroupSize": 20, "BatchRecords": 150, "MaxRetries": 10000, "BackoffSeconds": 0.1, "MaxBackoffSeconds": 0.5},
		"Outputs": {"server": {"MaxRetries": 10000, "BackoffSeconds": 0.05, "Concurrency": 2}}}}`,
		h.url, s.location, shortTakeover.Seconds(), h.start.Format(time.RFC3339), (valueLateness+time.Second/2).Seconds()), 0o600))
	c.add(nodes)
	changes := map[int]func(){
		1:  func() { h.bad = h.all[42] },
		3:  func() { h.listed = h.all[10:] }, // ten tags go, and ten come
		5:  func() { h.down = true },
		7:  func() { h.down = false },
		10: func() { h.listed = h.all },
	}
	for kill := range tagKills {
		if change := changes[kill]; change != nil {
			h.locked(change)
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * shortTakeover))))
		h.awaitRequest()
		all := c.running()
		c.replace(all[random.IntN(len(all))], func() {})
	}
	time.Sleep(shortTakeover) // a node that cannot reach its store as it starts exits
	restore := s.interrupt()
	time.Sleep(2 * shortTakeover)
	restore()

	end := time.Now()
	expect.Eventually(t, "all but the bad tag arrive", func() bool { return h.missing(end, h.all[42]) == 0 })
	h.locked(func() { h.bad = "" })
	expect.Eventually(t, "the bad tag arrives", func() bool { return h.missing(end, "") == 0 })
	c.stop()

	h.locked(func() {
		fmt.Printf("keys: store=%s keys=%d records=%d late=%d corrected=%d kills=%d jobs_taken_over=%d faults=%d in_two_batches=%d\n",
			s.name, len(h.all), len(h.batchOf), h.late, h.corrected, len(c.killed), c.count(0, entry{Msg: takeoverMsg}), h.faults, h.repeated)
		expect.Equal(t, "values that came in two different batches", h.repeated, 0)
		expect.Equal(t, "the test was hard enough", h.late > 0 && h.corrected > 0 && c.killedAtWork() > 0, true)
	})
	expect.Equal(t, "jobs given up", c.count(0, entry{Msg: givenUpMsg}), 0)
}

// A historian is the source of tagnode, and also its destination.
type historian struct {
	url   string
	start time.Time
	all   []string

	mu               sync.Mutex
	random           *rand.Rand
	listed           []string
	bad              string
	down             bool
	requests, faults int
	// withheld holds the values that a read left out because they were late.
	withheld map[tagValue]bool
	// batchOf has the batch that first brought a value. repeated counts values that came in another too.
	batchOf                   map[tagValue]string
	late, corrected, repeated int
}

type tagValue struct {
	Tag     string
	At      int64
	Version int
}

func newHistorian(t *testing.T) *historian {
	h := &historian{start: time.Now().Add(-20 * time.Second).Truncate(time.Second), random: rand.New(rand.NewPCG(*seed, 5)),
		withheld: map[tagValue]bool{}, batchOf: map[tagValue]string{}}
	for i := range tagCount {
		h.all = append(h.all, fmt.Sprintf(`\\North\TT-%03d.PV`, i))
	}
	h.listed = h.all[:tagCount-10]
	mux := http.NewServeMux()
	for pattern, respond := range map[string]func(*http.Request) any{
		"/tags": func(*http.Request) any { return h.listed }, "/values/{from}/{to}": h.read, "/batches/{id}": h.receive,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var result any
			h.locked(func() {
				// A fault comes after the request has taken effect.
				if h.requests, result = h.requests+1, respond(r); h.random.IntN(30) == 0 {
					h.faults, result = h.faults+1, nil
				}
			})
			if time.Sleep(latency); result == nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_ = json.NewEncoder(w).Encode(result) // the node may have been killed
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *historian) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

// awaitRequest returns while a request is in flight.
func (h *historian) awaitRequest() {
	var before, now int
	h.locked(func() { before, now = h.requests, h.requests })
	for deadline := time.Now().Add(waitTimeout); now == before && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		h.locked(func() { now = h.requests })
	}
}

// finalValues calls visit with each value of a tag in a range, and its number among every ten.
func (h *historian) finalValues(tag string, from, to int64, visit func(v tagValue, tenth int64)) {
	step := valueInterval.Milliseconds()
	for at := (from + step - 1) / step * step; at < to; at += step {
		v, tenth := tagValue{tag, at, 1}, at/step%10
		if tenth == 1 {
			v.Version = 2
		}
		visit(v, tenth)
	}
}

func (h *historian) read(r *http.Request) any {
	var tags []string
	if json.NewDecoder(r.Body).Decode(&tags) != nil || h.down || slices.Contains(tags, h.bad) {
		return nil
	}
	type response struct {
		tagValue
		ReadAt int64
	}
	from, _ := strconv.ParseInt(r.PathValue("from"), 10, 64)
	to, _ := strconv.ParseInt(r.PathValue("to"), 10, 64)
	values := []response{}
	for _, tag := range tags {
		h.finalValues(tag, from, to, func(v tagValue, tenth int64) {
			switch recent := time.Since(time.UnixMilli(v.At)) < valueLateness; {
			case recent && tenth == 0:
				h.withheld[v] = true
				return
			case recent:
				v.Version = 1
			}
			values = append(values, response{v, time.Now().UnixNano()})
		})
	}
	return values
}

func (h *historian) receive(r *http.Request) any {
	for lines, id := json.NewDecoder(r.Body), r.PathValue("id"); lines.More(); {
		var v tagValue
		if lines.Decode(&v) != nil {
			return nil
		}
		switch first, seen := h.batchOf[v]; {
		case seen && first != id:
			h.repeated++
		case seen:
		case h.withheld[v]:
			h.late++
		case h.batchOf[tagValue{v.Tag, v.At, v.Version - 1}] != "":
			h.corrected++
		}
		h.batchOf[v] = id
	}
	return true
}

// missing counts the values from before end that have not arrived in their final version.
func (h *historian) missing(end time.Time, exceptTag string) (missing int) {
	time.Sleep(200 * time.Millisecond) // counting holds the lock
	h.locked(func() {
		for _, tag := range h.all {
			h.finalValues(tag, h.start.UnixMilli(), end.UnixMilli(), func(v tagValue, _ int64) {
				if tag != exceptTag && h.batchOf[v] == "" {
					missing++
				}
			})
		}
	})
	return missing
}
