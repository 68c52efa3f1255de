package paging_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/source"
)

var servers = flag.Int("servers", 1000, "the number of random servers in each property test")

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// A trial is a random server, and a random way to read its list.
type trial struct {
	*fakeServer
	limit         int
	explicitFirst bool
	pageByPage    bool
	readAhead     int
	change, fault string
	// deleted holds the items that were not there throughout.
	deleted map[int]bool
}

func (tr trial) String() string {
	m := tr.fakeServer
	return fmt.Sprintf("%s cap=%d limit=%d first=%d/%s/%t end=%s offsets=%s total=%s flag=%s pages=%t noIDs=%t changingField=%t change=%s fault=%s resumed=%t ahead=%d",
		m.style, m.cap, tr.limit, m.first, m.pageZero, tr.explicitFirst, m.pastEnd, m.offsets, m.total, m.flag, m.pages, m.noIDs,
		m.changingField, tr.change, tr.fault, tr.pageByPage, tr.readAhead)
}

func drawTrial(r *rand.Rand) trial {
	m := &fakeServer{
		style: oneOf(r, "offset", "offset", "page", "page", "cursor", "link", "offset link", "offset without its link", "page link"),
		list:  numbers(0, oneOf(r, r.IntN(8), r.IntN(90), 60)), cap: oneOf(r, 1+r.IntN(12), 10), first: r.IntN(2),
		pageZero: oneOf(r, "alias", "refuse", "fail", "empty"),
		pastEnd:  oneOf(r, "empty", "empty", "empty", "null", "404", "400", "416", "204", "last", "first"),
		offsets:  oneOf(r, "honoured", "honoured", "honoured", "honoured", "refused", "rounded down"),
		total:    oneOf(r, "none", "none", "none", "right", "right", "right", "page", "low", "high"),
		flag:     oneOf(r, "none", "none", "none", "right", "right", "full", "never"),
		pages:    r.IntN(4) == 0, noIDs: r.IntN(3) == 0, changingField: r.IntN(5) == 0,
	}
	tr := trial{
		fakeServer: m, limit: oneOf(r, 0, 0, 2+r.IntN(15), 100), explicitFirst: r.IntN(4) == 0 &&
			!m.byCursor(), pageByPage: r.IntN(3) == 0,
		readAhead: oneOf(r, 0, 16), deleted: map[int]bool{},
		change: oneOf(r, "none", "none", "none", "prepend", "prepend often", "append", "insert", "delete first", "delete",
			"delete and append", "move to front", "move to end"),
		fault: oneOf(r, "none", "none", "none", "503", "500", "404", "error", "null and error", "no list", "204"),
	}
	if r.IntN(3) == 0 {
		m.total, m.flag = oneOf(r, "none", "right"), oneOf(r, "none", "right")
		tr.change, tr.fault = oneOf(r, "none", "prepend", "prepend often", "append"), oneOf(r, "none", "503", "500")
	}
	changeAt, count, where, fresh := 2+r.IntN(6), 1+r.IntN(14), r.Float64(), 1000
	faultAt, lasting := 2+r.IntN(6), r.IntN(2) == 0
	faultFrom := 1 + r.IntN(60)
	add := func(at, n int) {
		m.list, fresh = slices.Insert(m.list, at, numbers(fresh, fresh+n)...), fresh+n
	}
	remove := func(at, n int) {
		end := min(at+n, len(m.list))
		for _, gone := range m.list[at:end] {
			tr.deleted[gone] = true
		}
		m.list = slices.Delete(m.list, at, end)
	}
	m.before = func(m *fakeServer, request, from int, w http.ResponseWriter) bool {
		at := int(where * float64(len(m.list)))
		switch {
		case tr.change == "prepend often" && request > 1 && request%3 == 0 && request < 40:
			add(0, 1)
		case request != changeAt || len(m.list) == 0:
		case tr.change == "prepend":
			add(0, count)
		case tr.change == "append":
			add(len(m.list), count)
		case tr.change == "insert":
			add(at, count)
		case tr.change == "delete first":
			remove(0, count)
		case tr.change == "delete":
			remove(at, count)
		case tr.change == "delete and append":
			before := len(m.list)
			remove(at*(count%2), count)
			add(len(m.list), before-len(m.list))
		case tr.change == "move to front":
			moved := m.list[at]
			m.list = slices.Insert(slices.Delete(m.list, at, at+1), 0, moved)
		case tr.change == "move to end":
			moved := m.list[at]
			m.list = append(slices.Delete(m.list, at, at+1), moved)
		}
		if passing := tr.fault == "503" || tr.fault == "500"; request != faultAt && (passing || !lasting || from < faultFrom) {
			return false
		}
		return respondWithFault(w, tr.fault)
	}
	return tr
}

func respondWithFault(w http.ResponseWriter, fault string) (done bool) {
	status := map[string]int{"503": 503, "500": 500, "404": 404, "204": 204}[fault]
	body := map[string]string{"error": `{"items":[],"error":"timeout"}`, "null and error": `{"items":null,"success":false}`,
		"no list": `{}`}[fault]
	if status != 0 {
		w.WriteHeader(status)
	} else if body != "" {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}
	return status != 0 || body != ""
}

// wellBehaved reports whether the iteration must succeed.
func (tr trial) wellBehaved() bool {
	m := tr.fakeServer
	truthful := (m.total == "none" || m.total == "right") && (m.flag == "none" || m.flag == "right")
	// Without any sign of the end, these look just like a source that fails or ignores its input.
	hasEndSign := m.total == "right" || m.flag == "right" || m.pages && m.byPage()
	clearEnd := hasEndSign || m.byCursor() || !slices.Contains([]string{"204", "last", "first"}, m.pastEnd) &&
		(m.offsets == "honoured" || m.byPage() || m.pastEnd == "empty" || m.pastEnd == "null")
	// The first two responses cannot distinguish a server that takes only some offsets from a list
	// that has changed.
	if !m.byPage() && !m.byCursor() && m.offsets != "honoured" &&
		(tr.change != "none" || m.cap <= 2 || tr.limit == 2 || m.total == "none" && m.flag == "none") {
		return false
	}
	if tr.change == "prepend often" && (m.cap <= 2 || tr.limit == 2) {
		return false // the list grows nearly as fast as it is read
	}
	if (m.pastEnd == "first" || m.pastEnd == "last") && tr.change != "none" && !m.byCursor() {
		return false // a server that repeats a page looks just like a list that has changed
	}
	return truthful && clearEnd && slices.Contains([]string{"none", "503", "500"}, tr.fault) &&
		slices.Contains([]string{"none", "prepend", "prepend often", "append"}, tr.change)
}

// undetectable reports whether the server misbehaves in a way that no response reveals.
func (tr trial) undetectable() bool {
	m := tr.fakeServer
	switch moves := tr.change == "move to front" || tr.change == "move to end"; {
	case moves && (m.noIDs || tr.pageByPage || m.byCursor()):
		return true // a position does not hold every item that was read, and only the server controls a cursor's order
	case m.flag == "never" && (m.total == "page" || m.total == "low" || m.byCursor()):
		return true // all its signs agree on a false end
	case (tr.fault == "404" || tr.fault == "204" || tr.fault == "no list") && m.total != "right" && m.flag != "right" &&
		(m.byPage() || m.offsets != "honoured" || m.cap == 1):
		return true // a lasting fault looks just like the way that other servers say "no such page"
	case (tr.fault == "204" || tr.fault == "404") && m.byCursor() && (m.total == "page" || m.total == "low") && m.flag != "right":
		return true // the fault confirms a false total
	case m.pastEnd == "first" && len(m.list) == 1 && tr.change != "none":
		return true // a single item at two offsets looks like a server that counts from 1
	case tr.fault == "204" && tr.explicitFirst && m.first == 1:
		return true // the fault hits the first page, and says that the list is empty
	}
	return false
}

func (tr trial) run(t *testing.T) (got []int, err error) {
	cfg := source.Config{BaseURL: "https://plant.test/api"}
	cfg.MaxRetries, cfg.BackoffBaseMs, cfg.CircuitBreakerEnabled, cfg.ReadAheadPages = new(1), new(0), new(false), &tr.readAhead
	o := pagedOn(t, cfg, tr.rule(), tr.serve)
	defer o.conn.Close()
	if o.params = (&params{}); tr.limit > 0 {
		o.params.Limit = new(int64(tr.limit))
	}
	if tr.explicitFirst {
		o.params.At = new(int64(0))
	}
	if tr.pageByPage {
		got, err = o.pageByPage()
	} else {
		got, err = o.all()
	}
	if testing.Verbose() && *seed != 0 {
		t.Log(got, strings.ReplaceAll(fmt.Sprint(o.urls()), first, "_"))
	}
	return got, err
}

var seed = flag.Uint64("seed", 0, "test only the random server with this seed")

func TestEachItemComesOnceOrTheIterationFails(t *testing.T) {
	var good, failed, undetectable int
	for n := range uint64(*servers) {
		if *seed != 0 && n != *seed {
			continue
		}
		tr := drawTrial(rand.New(rand.NewPCG(14, n)))
		if tr.undetectable() {
			undetectable++
			continue
		}
		originalLen := len(tr.list)
		got, err := tr.run(t)
		if tr.wellBehaved() {
			good++
		}
		if err != nil {
			if failed++; tr.wellBehaved() {
				t.Errorf("seed %d, %d items, %v: %v", n, originalLen, tr, err)
			}
			continue
		}
		counts := map[int]int{}
		for _, item := range got {
			counts[item]++
		}
		lost := slices.DeleteFunc(numbers(0, originalLen), func(item int) bool { return counts[item] > 0 || tr.deleted[item] })
		if len(lost) > 0 || len(counts) < len(got) {
			t.Errorf("seed %d, %d items, %v: no error, with %d lost and %d doubled", n, originalLen, tr, len(lost), len(got)-len(counts))
		}
	}
	t.Logf("of %d servers, %d were well behaved, %d others gave an error, and %d were left out as undetectable", *servers, good,
		failed, undetectable)
}
