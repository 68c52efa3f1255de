//go:build browser && unix

package console_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// keyBoxAt selects the checkbox in a row of the list, counted from 1.
func keyBoxAt(row int) string { return fmt.Sprintf("#keys li:nth-child(%d) input", row) }

func (b tab) tickedKeys() string {
	return b.eval(`[...document.querySelectorAll("#keys li:has(:checked) code")].map(key => key.textContent).sort().join(" ")`)
}

// setFrom sets the start of a backfill by script, as the order of typing a date depends on the locale.
func (b tab) setFrom(value string) {
	b.eval(fmt.Sprintf("%s.value = %q", element("#from"), value))
}

func (b tab) search(text string) {
	b.t.Helper()
	b.fill("#search", text)
	b.loading(func() { b.press(enterKey) })
}

func (b tab) expectToFitAPhone(name string) {
	b.t.Helper()
	b.screenshot(name)
	b.resize(360, 740)
	b.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	expect.Equal(b.t, "pixels beyond the edge of "+name, b.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth"), "0")
}

func TestBrowserFindsOneOfManyInputsAndSavesIt(t *testing.T) {
	f, _ := newMetersFixture(t)
	b := f.browseSignedIn("")
	b.follow(`#filter [data-key="state-parked"]`)
	contains(t, "the pager", b.text("#pager"), "1 to 2 of 2 found")
	b.expectToFitAPhone("many-inputs")
	b.follow(`#overall-status [href$="meter-31"]`)
	contains(t, "the card that the top line links to", b.text(":target"), "meter-31", "Retry settings")

	b.fill("#search", "meter")
	b.click("h1")
	b.refreshed()
	expect.Equal(t, "the search after a refresh", b.value("#search"), "meter")
	b.follow("#filter button")
	b.follow(`#pager [rel="next"]`)
	b.fill("#input-meter-12-MaxRetries", "4")
	b.follow("#save-input-meter-12 .primary")
	b.refreshed()
	contains(t, "the card", b.text("#input-meter-12"), "Saved.")
	contains(t, "the pager", b.text("#pager"), "11 to 20 of 33 found")
}

func TestBrowserKeepsTicksAndTypingOnTheKeysPageThroughRefreshes(t *testing.T) {
	h := newHistorian(t, tags(8), tag(3), tag(5), tag(6))
	b := h.browseSignedIn("")
	b.screenshot("keyed-input")
	b.follow(`#input-tags [data-key="state-parked"]`)
	b.click(keyBoxAt(1))
	b.click(keyBoxAt(2))
	b.click("#key-actions summary")
	b.setFrom(backfillFrom)
	b.fill("#search", "TT")
	b.click("h1")
	expectAllKept := func(when string) {
		t.Helper()
		b.refreshed()
		expect.Equal(t, "the form "+when, b.tickedKeys()+" "+b.value("#from")+" "+b.value("#search"), tag(3)+" "+tag(5)+" "+backfillFrom+" TT")
	}

	h.change(tags(8), []string{tag(5), tag(6)})
	expect.NoError(t, h.node.RetryKeys(t.Context(), "tags", []string{tag(3)}))
	h.waitForKeys(jobs.KeyIdle, 6)
	expectAllKept("after a ticked key has left the filter")
	contains(t, "the row that is marked", b.text("#keys li[data-outdated]"), tag(3))
	b.screenshot("keys-ticked")

	h.change(tags(8), nil)
	b.follow(`[value="retry-keys"]`)
	contains(t, "the page", b.text("#keys"), "reads of 2 keys were told to run now")
	h.waitForKeys(jobs.KeyIdle, 7)
	b.refreshed()
	expect.Equal(t, "the key that is still parked", b.text("#keys code"), tag(6))
}

func TestBrowserKeepsARefusedBackfillThroughRefreshesAndAnOutage(t *testing.T) {
	h := newHistorian(t, tags(3))
	b := h.browseSignedIn(keysQuery)
	b.click(keyBoxAt(2))
	b.click("#key-actions summary")
	b.setFrom("2999-01-01T00:00")
	b.follow(`[value="backfill"]`)
	b.fill("#search", "TT")
	b.click("h1")
	for _, when := range []string{"after a refresh", "in an outage"} {
		b.refreshed()
		contains(t, "the page "+when, b.text("#keys"), "“From” must be in the past")
		expect.Equal(t, "the form "+when, b.tickedKeys()+" "+b.value("#from")+" "+b.value("#search"), tag(1)+" 2999-01-01T00:00 TT")
		if when == "after a refresh" {
			h.stop()
			expect.NoError(t, h.node.Close())
		}
	}
	contains(t, "the overall status", b.text("#overall-status"), "The job store cannot be read")
}

func TestBrowserRepeatsABackfillThatTheStoreFailed(t *testing.T) {
	h := newHistorian(t, tags(3))
	b := h.browseSignedIn(keysQuery)
	mend := h.failInserts("sturdy_task")
	b.click(keyBoxAt(1))
	b.click(keyBoxAt(3))
	b.click("#key-actions summary")
	b.setFrom(backfillFrom)
	b.follow(`[value="backfill"]`)
	contains(t, "the page", b.text("main"), "The job store failed")
	mend()
	b.follow("#try-again button")
	contains(t, "the page", b.text("#keys"), "A backfill of 2 keys")
	h.expectBackfilled(tag(0), tag(2))
}

func TestBrowserBackfillsAnyKeyOnAPhone(t *testing.T) {
	h := newHistorian(t, oddKeys)
	b := h.browseSignedIn(keysQuery)
	expect.Equal(t, "a key became markup", b.has("img"), false)
	b.expectToFitAPhone("odd-keys")
	b.click("#all-keys")
	b.click(keyBoxAt(2))
	b.refreshed()
	expect.Equal(t, "some but not all are ticked", b.eval(element("#all-keys")+".indeterminate"), "true")
	b.setFrom(backfillFrom)
	b.follow(`[value="backfill"]`)
	contains(t, "the page", b.text("#notice"), "A backfill of 12 keys")
	h.expectBackfilled(slices.DeleteFunc(slices.Clone(oddKeys), func(key string) bool { return key == " " })...)
}

func TestBrowserSearchesAndBackfillsManyKeysWithoutScript(t *testing.T) {
	keys := manyKeys(50_000)
	in := func(key string) bool { return strings.Contains(key, "TT-0123") }
	h := newHistorian(t, keys)
	h.withholdScript()
	b := h.browseSignedIn(keysQuery)
	contains(t, "the pager", b.text("#pager"), "1 to 50 of 50,000")
	b.search(`\tt-0123`)
	b.follow(`#pager [rel="next"]`)
	contains(t, "the pager", b.text("#pager"), "51 to 100 of 100 found")
	b.click("#all-keys")
	b.click("#key-actions summary")
	b.setFrom(backfillFrom)
	b.follow(`[value="backfill"]`)
	contains(t, "the page", b.text("#notice"), "A backfill of 50 keys")
	h.expectBackfilled(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !in(key) })[50:]...)
}
