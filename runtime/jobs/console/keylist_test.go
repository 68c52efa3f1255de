package console_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

const keysQuery = "?page=keys&input=tags"

// oddKeys are keys that a page or a form could change. The last two are shown alike.
var oddKeys = []string{
	"", " ", `\\North\TT-101.PV`, `"><img src=x>{{.}}&amp;`, "a\nb", "a\r\nb", "a\rb", "a\x00b", "\xff\xfe", "a+b%20c", "\u202eright to left",
	strings.Repeat("x", 20_000) + "1" + strings.Repeat("x", 100), strings.Repeat("x", 20_000) + "2" + strings.Repeat("x", 100),
}

func tag(n int) string { return fmt.Sprintf(`\\North\TT-%03d.PV`, n) }

func tags(n int) (keys []string) {
	for i := range n {
		keys = append(keys, tag(i))
	}
	return keys
}

// A historian is a fixture with the keyed input "tags".
type historian struct {
	*fixture
	stop func()

	mu             sync.Mutex
	listed, broken []string
	// earliest is the earliest time from which each key was read.
	earliest map[string]time.Time
}

// newHistorian runs the node until the broken keys are parked, and the others are collected.
func newHistorian(t *testing.T, keys []string, broken ...string) *historian {
	h := &historian{listed: keys, broken: broken, earliest: map[string]time.Time{}}
	in := jobs.KeyedTimeInput("tags", "1000h", h.list, h.read)
	in.Settings.StartTime = time.Now().Add(-10 * time.Minute).Format(time.RFC3339)
	in.Settings.BackoffSeconds, in.Settings.SplitSeconds = new(600.0), new(0)
	if len(broken) > 0 {
		in.Settings.GroupSize = new(1) // so that no group has to be narrowed
	}
	h.fixture = newFixture(t, in)
	h.stop = h.run()
	h.waitForKeys(jobs.KeyParked, len(broken))
	h.waitForKeys(jobs.KeyIdle, len(keys)-len(broken))
	expect.Eventually(h, "every key is read", func() bool { return len(h.readBefore(time.Now())) == len(keys)-len(broken) })
	h.waitForKeys(jobs.KeyCollecting, 0)
	return h
}

func (h *historian) list(context.Context) ([]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.listed, nil
}

func (h *historian) read(_ context.Context, keys []string, from, _ time.Time, _ jobs.Emit[int]) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range keys {
		if slices.Contains(h.broken, key) {
			return errors.New("abbkm.ListSamples: GET /tags/{tag}/samples: 500 Internal Server Error")
		}
		if first, found := h.earliest[key]; !found || from.Before(first) {
			h.earliest[key] = from
		}
	}
	return nil
}

func (h *historian) change(listed, broken []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listed, h.broken = listed, broken
}

// readBefore returns the keys that were read from a time up to limit, sorted.
func (h *historian) readBefore(limit time.Time) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.earliest)), func(key string) bool { return h.earliest[key].After(limit) })
}

func (h *historian) count(state jobs.KeyState) int { return h.status().Inputs[2].Keys[state] }

func (h *historian) waitForKeys(state jobs.KeyState, n int) {
	h.Helper()
	expect.Eventually(h, fmt.Sprint(n, " keys are ", state), func() bool { return h.count(state) == n })
}

// backfillFrom is 2 March 2020 at 09:30 in the console's time zone.
const backfillFrom = "2020-03-02T09:30"

// expectBackfilled waits for the backfills to end, and checks that they were for exactly these keys.
func (h *historian) expectBackfilled(keys ...string) {
	h.Helper()
	h.waitForKeys(jobs.KeyCollecting, 0)
	got := h.readBefore(time.Date(2020, 3, 2, 8, 30, 0, 0, time.UTC))
	if !slices.Equal(got, slices.Sorted(slices.Values(keys))) {
		h.Errorf("backfilled %.40q, want %.40q", got, keys)
	}
}

var keyBox = regexp.MustCompile(`name="key" value="(.*?)"`)

// ticks returns, for each key of a page, what ticking it adds to the form.
func (a response) ticks() (fields []string) {
	for _, match := range keyBox.FindAllStringSubmatch(a.body, -1) {
		fields = append(fields, "&key="+match[1])
	}
	return fields
}

func TestAKeyedInputsCardLeadsToItsFailingKeysWhichCanBeRetried(t *testing.T) {
	h := newHistorian(t, tags(8), tag(3), tag(5))
	v := h.operator("Ada")
	card := v.get("").says("Delayed: input tags has 2 of 8 keys parked", "tags Keys parked", "2 of 8 keys are parked",
		"All keys 8", "Parked 2", "Idle 6", "0 late records")
	keys, _, err := h.node.Keys(t.Context(), "tags", jobs.KeyQuery{Limit: 1})
	expect.NoError(t, err)
	query := card.find(`href="([^"]*page=keys[^"]*state=parked)"`)
	parked := v.get(query).says("Keys of tags", tag(3), "Parked", "Checkpoint", shown(keys[0].Checkpoint), "Next try", shown(keys[0].NextRetry),
		"500 Internal Server Error", tag(5), "1 to 2 of 2 found").lacks("TT-004")

	h.change(tags(8), nil)
	for range 2 {
		v.post(query, "do=retry-keys&of=input-tags&nonce=1"+parked.ticks()[1]).is(http.StatusOK).says("reads of 1 key were told to run now")
	}
	h.waitForKeys(jobs.KeyIdle, 7)
	v.get(query).says(tag(3), "1 to 1 of 1 found")
	expect.Equal(t, "changes logged", strings.Count(h.log.String(), "made a change"), 1)
	contains(t, "the log", h.log.String(), `operator=Ada action=retry-keys of=input-tags keys=1 chosen=`+tag(5))
}

func TestKeysAreSearchedAndPaged(t *testing.T) {
	v := newHistorian(t, tags(120)).operator("Ada")
	first := v.get(keysQuery).says("All 120", "Idle 120", tag(0), tag(49), "1 to 50 of 120").lacks("TT-050", "Previous", " style=")
	v.get(first.next()).says(tag(50), tag(99), "51 to 100 of 120")
	found := v.get(keysQuery + "&search=" + url.QueryEscape(`h\tt-0`)).says("1 to 50 of 100 found")
	v.get(found.next()).says("51 to 100 of 100 found").lacks(`rel="next"`)
	v.get(keysQuery+"&search=TT-11&offset=9223372036854775807").says(tag(110), "1 to 10 of 10 found")
	v.get(keysQuery+"&state=parked").says("Parked 0", "No keys match.")
	for _, query := range []string{"?page=keys", "?page=keys&input=logs", "?page=keys&input=none"} {
		v.get(query).is(http.StatusNotFound)
		v.post(query, "do=retry-keys&of=input-logs&key=k").is(http.StatusNotFound)
	}
}

func TestAnyKeyIsShownAsTextAndComesBackExactly(t *testing.T) {
	h := newHistorian(t, oddKeys)
	v := h.operator("Ada")
	page := v.get(keysQuery).says(`""`, `" "`, `\\North\TT-101.PV`, `"a\x00b"`, `"a\r\nb"`, "(20,101 bytes)", `"\xff\xfe"`).lacks("<img", "\x00", "\u202e")
	expect.Equal(t, "the page is valid UTF-8", utf8.ValidString(page.body), true)
	sorted := slices.Sorted(slices.Values(oddKeys))
	for i, tick := range page.ticks() {
		// The filter leaves the key off the form's page, as if it had changed its state.
		v.post(keysQuery+"&state=parked", "do=backfill&of=input-tags&from="+backfillFrom+tick).is(http.StatusOK).says("A backfill of 1 key")
		h.expectBackfilled(sorted[:i+1]...)
	}
	h.expectBackfilled(oddKeys...)
	if log := h.log.String(); !utf8.ValidString(log) || strings.ContainsAny(log, "\x00\r") || strings.Contains(log, strings.Repeat("x", 1000)) {
		t.Errorf("the log holds a raw key: %.2000q", log)
	}
}

func TestAFullPageOfKeysOfAnyLengthFitsInAForm(t *testing.T) {
	var keys []string
	for _, length := range []int{96, 97} { // the longest key that a form holds, and the shortest that it does not
		for n := range 50 {
			keys = append(keys, fmt.Sprintf("%d-%0*d", length, length-3, n))
		}
	}
	h := newHistorian(t, keys)
	v := h.operator("Ada")
	for i, query := range []string{keysQuery + "&search=96-", keysQuery + "&search=97-"} {
		page := v.get(query)
		all := "&all=" + url.QueryEscape(page.find(`name="all" value="(.*?)"`))
		v.post(query, "do=backfill&of=input-tags&from="+backfillFrom+all+strings.Join(page.ticks(), "")).says("A backfill of 50 keys")
		h.expectBackfilled(keys[:50*(i+1)]...)
	}
}

func TestABackfillIsShownAndCanBeCancelled(t *testing.T) {
	h := newHistorian(t, tags(3))
	h.stop()
	v := h.operator("Ada")
	tick := v.get(keysQuery).says("already collected are delivered again", "now CET").ticks()[2]
	v.post(keysQuery, "do=backfill&of=input-tags&to=2020-03-03T00:00&from="+backfillFrom+tick).
		says("delivered again", tag(2), "Collecting", "2 Mar 2020 09:30:00 CET", "In a backfill", tag(0))
	contains(t, "the log", h.log.String(), "action=backfill of=input-tags keys=1 from=2020-03-02T09:30:00+01:00 to=2020-03-03T00:00:00+01:00")
	v.post(keysQuery, "do=cancel-backfill&of=input-tags"+tick).says("Idle 3", "was cancelled").lacks("In a backfill")
}

func TestARefusedActionOnKeysChangesNothingAndKeepsTheForm(t *testing.T) {
	h := newHistorian(t, tags(3))
	v := h.operator("Ada")
	ticks := v.get(keysQuery).ticks()
	h.change(tags(2), nil)
	expect.NoError(t, h.node.RunNow(t.Context(), "tags"))
	h.waitForKeys(jobs.KeyRemoved, 1)

	const backfill = "do=backfill&of=input-tags&from=" + backfillFrom
	v.post(keysQuery, backfill).is(http.StatusUnprocessableEntity).says("Tick at least one key")
	v.post(keysQuery, backfill+"&key=k!").is(http.StatusBadRequest)
	v.post(keysQuery, backfill+ticks[0]+"&key=dNone").is(http.StatusNotFound).says("no longer lists")
	v.post(keysQuery, backfill+ticks[0]+ticks[2]).is(http.StatusNotFound).says("no longer lists", tag(2), "Removed")
	refused := v.post(keysQuery, backfill+"&to=2019-01-01T00:00"+ticks[1]).is(http.StatusUnprocessableEntity).says("“To” must be later")
	expect.Equal(t, "the key that stays ticked", refused.find(` checked><code>(.*?)<`), tag(1))
	expect.Equal(t, "what was typed", refused.find(`name="from" value="(.*?)"`), backfillFrom)
	h.expectBackfilled()

	h.stop()
	expect.NoError(t, h.node.Close())
	v.get(keysQuery).is(http.StatusServiceUnavailable).says("The job store cannot be read").lacks("database is closed")
	v.post(keysQuery, backfill+ticks[0]).is(http.StatusServiceUnavailable).says("may not have been made")
	expect.Equal(t, "changes logged", strings.Count(h.log.String(), "made a change"), 0)
}
