//go:build browser && unix

package console_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func (b tab) value(selector string) string { return b.eval(element(selector) + ".value") }

func (b tab) has(selector string) bool { return b.eval(element(selector)+" !== null") == "true" }

func TestBrowserNamesAFailingCallEvenInSelectedText(t *testing.T) {
	f := newFixture(t)
	f.callSource(badGateway)
	b := f.browseSignedIn("")
	contains(t, "the overall status", b.text("#overall-status"), "All is well")
	b.eval("getSelection().selectAllChildren(" + element("main") + ")")
	f.run()
	b.waitForText("#overall-status", "input logs is failing (ListTags: 502 Bad Gateway; next try at ")
	expect.Equal(t, "all is still well", strings.Contains(b.text("#overall-status"), "All is well"), false)
	contains(t, "the badge", b.text("#input-logs .badge"), "Failing")
}

func TestBrowserMarksSelectedTextThatIsOutOfDate(t *testing.T) {
	f := newFixture(t)
	b := f.browseSignedIn("?page=inputs")
	const attempt = "#input-logs .facts div:nth-child(2) dd"
	b.eval("getSelection().selectAllChildren(" + element(attempt) + ")")
	f.runUntilFailing(outage)
	b.refreshed()
	expect.Equal(t, "marked", b.has(attempt+"[data-outdated]"), true)
	b.eval("getSelection().removeAllRanges()")
	b.refreshed()
	contains(t, "the text", b.text(attempt+":not([data-outdated])"), "2 of 11")
}

func TestBrowserClearsOtherTabsAfterASignOut(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)()
	first := f.browseSignedIn("")
	others := []tab{first.newTab("?page=outputs"), first.newTab("?page=discard&output=archive&batch=" + f.failedBatches()[0].ID)}
	first.follow(".operator button")
	for _, b := range others {
		b.waitForText("body", "You are signed out")
		expect.Equal(t, "all that is left", b.eval("document.body.textContent"), "You are signed out. Sign in")
	}
}

func TestBrowserKeepsUnsavedTypingThroughOtherActions(t *testing.T) {
	f := newFixture(t)
	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 0, jobs.RetrySettings{MaxRetries: new(5)}))
	b := f.browseSignedIn("?page=inputs")
	b.fill(backoffField, "12")
	b.fill("#input-logs-MaxRetries", "6")
	b.follow(`#input-logs [value="MaxRetries"]`)
	expect.Equal(t, "after a reset of the other field", b.value("#input-logs-MaxRetries")+" "+b.value(backoffField), "10 12")

	b.fill("#input-samples-MaxRetries", "2")
	b.follow("#save-input-samples .primary")
	expect.Equal(t, "after a save of another form", b.value(backoffField), "12")
	contains(t, "the form", b.text("#input-logs"), "Not saved yet")
	expect.Equal(t, "the saved form is marked", strings.Contains(b.text("#input-samples"), "Not saved yet"), false)

	b.follow(saveButton)
	expect.Equal(t, "saved", f.saved(), `{"BackoffSeconds":12}`)
	b.fill(backoffField, "13")
	b.follow("#input-logs [data-cancel]")
	expect.Equal(t, "after cancelling", b.value(backoffField), "12")

	b.fill(backoffField, "14")
	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 3, jobs.RetrySettings{MaxRetries: new(7)}))
	b.open("?page=inputs")
	b.follow(saveButton)
	contains(t, "a kept draft that crossed another save", b.text("#input-logs"), "Someone else saved")
}

func TestBrowserKeepsAFormThatTheStoreFailedToSave(t *testing.T) {
	f := newFixture(t)
	b := f.browseSignedIn("?page=inputs")
	mend := f.failSaves()
	b.fill(backoffField, "12")
	b.follow(saveButton)
	contains(t, "the page", b.text("main"), "The job store failed")
	mend()
	b.follow(saveButton)
	expect.Equal(t, "saved", f.saved(), `{"BackoffSeconds":12}`)
	expect.Equal(t, "the form is marked", strings.Contains(b.text("#input-logs"), "Not saved yet"), false)
}

func TestBrowserRemovesAConfirmationThatIsNoLongerTrue(t *testing.T) {
	f := newFixture(t)
	b := f.browseSignedIn("?page=inputs&done=save&of=input-logs")
	expect.Equal(t, "shown by a URL", b.has("#notice"), false)
	for what, outdate := range map[string]func(){
		"typing": func() { b.fill(backoffField, "13") },
		"another's save": func() {
			expect.NoError(f, f.node.SaveInput(t.Context(), "logs", f.settings().Inputs["logs"].Revision, jobs.RetrySettings{}))
		},
	} {
		b.fill(backoffField, "12")
		b.follow(saveButton)
		b.refreshed()
		expect.Equal(t, "shown before "+what, b.has("#notice"), true)
		outdate()
		b.refreshed()
		expect.Equal(t, "shown after "+what, b.has("#notice"), false)
	}
}

func TestBrowserActsOnceOnADoubleClick(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)()
	b := f.browseSignedIn("?page=outputs")
	const resend = `button[value="resend"]`
	// The browser has dropped the response to the first click when the second is sent.
	first := "fetch('?page=outputs', {method: 'POST', redirect: 'manual', body: new URLSearchParams(new FormData(" + element(resend) + ".form, " + element(resend) + "))})"
	b.eval(element(resend) + ".closest('li').toggleAttribute('data-keep')") // so that no refresh comes between the two
	b.call("Runtime.evaluate", params{"expression": first, "awaitPromise": true})
	b.follow(resend)
	contains(t, "the notice", b.text("#notice"), "back in line")

	// The next page has loaded when the second click comes, and another batch's button is under it.
	b.eval(`addEventListener("click", (event) => window.ignored = event.defaultPrevented)`)
	b.clickAs(resend, 2)
	expect.Equal(t, "the second click is ignored", b.eval("window.ignored"), "true")
	expect.Equal(t, "batches kept", len(f.failedBatches()), published-1)
}

func TestBrowserShowsCardsThatAgreeWithThemselves(t *testing.T) {
	f := newFixture(t)
	f.giveUpThenPark()
	b := f.browseSignedIn("?page=inputs")
	contains(t, "the input", b.text("#input-logs"), "An earlier run was given up", "2 of 4", "capped at 15 min")
	expect.Equal(t, "the keyboard for seconds", b.eval(element(backoffField)+".inputMode"), "decimal")
	b.open("?page=outputs")
	expect.Equal(t, "no lag", strings.Contains(b.text("#output-archive"), "Lag\nNone"), false)
}

func TestBrowserSaysThatRunNowWaitsForRejectedCredentials(t *testing.T) {
	f := newFixture(t)
	f.rejectCredentials()
	b := f.browseSignedIn("?page=inputs")
	b.follow(`#input-logs [value="run"]`)
	b.waitForText("#input-logs", "0 of 2 succeeded")
	contains(t, "the card", b.text("#input-logs"), "they are not sent again before", "1 of 11")
}

func TestBrowserTakesTheColourFromBadgesWithoutContact(t *testing.T) {
	f := newFixture(t)
	var down atomic.Bool
	f.url = f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			badGateway(w, r)
		} else {
			f.handler.ServeHTTP(w, r)
		}
	}))
	b := f.browseSignedIn("")
	colour := func(selector string) string { return b.eval("getComputedStyle(" + element(selector) + ").color") }
	down.Store(true)
	b.waitForText("#contact", "Lost contact")
	expect.Equal(t, "the badge's colour", colour("#source-historian .badge"), colour("dt"))
}
