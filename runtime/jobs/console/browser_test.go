//go:build browser && unix

package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of every page, at laptop and phone widths")

const (
	backoffField = "#input-logs-BackoffSeconds"
	saveButton   = "#save-input-logs .primary"
	outage       = "abbkm.ListEvents: GET /events: 503 Service Unavailable after 4 attempts in 9.2s"
)

func TestBrowserSignsIn(t *testing.T) {
	b := newFixture(t).browse("?page=inputs")
	expect.Equal(t, "the form is styled under its policy", b.eval("getComputedStyle("+element("form")+").display"), "grid")
	b.signIn("Ada", "not the password")
	contains(t, "the form", b.text("body"), "That is not the password")
	b.signIn("Ada", password)
	expect.Equal(t, "the page that was asked for", b.text("h1"), "Inputs")
	contains(t, "the header", b.text("header"), "Ada")

	b.follow(".operator button")
	b.open("?page=outputs")
	expect.Equal(t, "the page after signing out", b.text("h1"), "Sign in")
}

func TestBrowserChangesABackoffAndTheNextParkFollowsIt(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)
	b := f.browseSignedIn("?page=inputs")
	contains(t, "the card", b.text("#input-logs"), "Parked", "2 of 11")

	b.fill(backoffField, "210")
	b.waitForText("#input-logs [data-waits]", "3 min 30 s\n7 min\n14 min\n15 min × 7")
	b.follow(saveButton)
	contains(t, "the card", b.text("#input-logs"), "Saved.", "Differs from the configuration file, which says 600 s")

	b.follow(`#input-logs [value="run"]`)
	b.waitForText("#input-logs .facts", "3 of 11")
	in := f.status().Inputs[1]
	expect.Equal(t, "the second park, which is twice the back-off", in.NextRun.Sub(in.Recent[1].Ended).Seconds(), 420)
	contains(t, "the card", b.text("#input-logs .facts"), shown(in.NextRun))
}

func TestBrowserSendsAFailedBatchAgain(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)
	batch := f.failedBatches()[2].ID
	f.failWith.Store(nil)
	b := f.browseSignedIn("?page=outputs")
	b.follow(fmt.Sprintf(`[data-key=%q] button`, batch))
	contains(t, "the card", b.text("#output-archive"), "Send all again (11 batches)")
	expect.Eventually(f, "the batch arrives", func() bool { return f.archived.String() != "" })
	expect.Equal(t, "what arrived", f.archived.String(), batch+"\n")
}

func TestBrowserRefusesABadValue(t *testing.T) {
	f := newFixture(t)
	b := f.browseSignedIn("?page=inputs")
	b.fill("#input-logs-MaxRetries", "4")
	b.fill(backoffField, "1,5")
	b.follow(saveButton)
	b.waitForFocus(backoffField + `[aria-invalid="true"]`)
	b.click("h1")
	b.refreshed()
	contains(t, "beside the field", b.text(backoffField+"-about"), "use a point")
	expect.Equal(t, "the form", b.eval(element("#input-logs-MaxRetries")+".value + ' ' + "+element(backoffField)+".value"), "4 1,5")
	expect.Equal(t, "saved", f.saved(), "{}")
}

// withholdScript serves the console as to a browser without JavaScript.
func (f *fixture) withholdScript() {
	f.url = f.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("asset") == "script" {
			http.NotFound(w, request)
		} else {
			f.handler.ServeHTTP(w, request)
		}
	}))
}

func TestBrowserWorksByKeyboardAloneAndWithoutScript(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)
	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 0, jobs.RetrySettings{MaxRetries: new(5)}))
	f.withholdScript()
	b := f.browse("")
	enter := func() { b.loading(func() { b.press(enterKey) }) }
	b.waitForFocus("#name")
	b.write("Ada")
	b.press(tabKey)
	b.write(password)
	enter()

	b.tabTo(`nav [href="?page=inputs"]`)
	enter()
	b.tabTo("#input-logs summary")
	b.press(enterKey)
	b.waitForText("#input-logs details", "Failed, and was parked")
	b.tabTo(backoffField)
	b.write("45")
	enter()
	expect.Equal(t, "Enter saves, and does not press the reset before it", f.saved(), `{"MaxRetries":5,"BackoffSeconds":45}`)
	b.waitForFocus("#notice")
	b.tabTo(`#input-logs [value="MaxRetries"]`)
	enter()
	expect.Equal(t, "after the reset", f.saved(), `{"BackoffSeconds":45}`)

	b.open("?page=outputs")
	b.tabTo("a.danger")
	enter()
	b.tabTo("button.danger")
	enter()
	expect.Equal(t, "batches kept", len(f.failedBatches()), published-1)
}

func TestBrowserRefreshesWithoutLosingWhatTheOperatorIsDoing(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage)
	b := f.browseSignedIn("?page=inputs")
	b.click("#input-logs summary")
	b.fill(backoffField, "12")
	top := element(backoffField) + ".getBoundingClientRect().top"
	before := b.eval(top)
	failAgain := func(attempts int) {
		expect.NoError(f, f.node.RunNow(t.Context(), "logs"))
		expect.Eventually(f, "it is parked again", func() bool { return len(f.status().Inputs[1].Recent) == attempts })
		b.refreshed()
		contains(t, "the card", b.text("#input-logs"), fmt.Sprintf("0 of %d succeeded", attempts))
	}

	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 0, jobs.RetrySettings{MaxRetries: new(5)}))
	expect.NoError(f, f.node.SaveInput(t.Context(), "samples", 0, jobs.RetrySettings{MaxRetries: new(6)}))
	failAgain(2)
	expect.Equal(t, "pixels that the field moved in the window", b.eval("Math.trunc(Math.abs("+top+" - "+before+"))"), "0")
	expect.Equal(t, "a form that was not touched", b.eval(element("#input-samples-MaxRetries")+".value"), "6")
	b.write("3")
	expect.Equal(t, "the field after typing on", b.eval(element(backoffField)+".value"), "123")

	b.eval("getSelection().selectAllChildren(" + element("#input-logs details li") + ")")
	selected := b.eval("getSelection()")
	contains(t, "the selection in the open details", selected, "Attempt 2", outage)
	failAgain(3)
	expect.Equal(t, "the selection", b.eval("getSelection()"), selected)
	expect.Equal(t, "the runs",
		b.eval(element("#input-logs details")+`.innerText.match(/Attempt \d/g)`), "Attempt 3,Attempt 2,Attempt 1")

	b.follow(saveButton)
	contains(t, "the card after a save that crossed another", b.text("#input-logs"), "Someone else saved", "They saved: 5")
}

func TestBrowserSaysWhenItHasLostContactOrTheStore(t *testing.T) {
	f := newFixture(t)
	var status atomic.Int64
	f.url = f.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch status := int(status.Load()); status {
		case 0:
			f.handler.ServeHTTP(w, request)
		case -1:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(status)
		}
	}))
	b := f.browseSignedIn("?page=inputs")
	b.fill(backoffField, "12")
	// The first of these is found by the script's own timer.
	for i, c := range []struct {
		status int64
		want   string
	}{{-1, "Lost contact"}, {http.StatusBadGateway, "Lost contact"}} {
		status.Store(c.status)
		if i > 0 {
			b.eval(`document.dispatchEvent(new Event("visibilitychange"))`)
		}
		b.waitForText("#contact", c.want)
		contains(t, "the warning", b.text("#contact"), " s old, from ", "CET")
		expect.Equal(t, "the old overall status is shown", b.eval(element("#overall-status")+".checkVisibility()"), "false")
	}
	b.screenshot("no-contact")

	status.Store(0)
	expect.NoError(f, f.node.Close())
	b.refreshed()
	expect.Equal(t, "the warning is gone", b.eval(element("#contact")+".hidden"), "true")
	contains(t, "the overall status", b.text("#overall-status"), "The job store cannot be read")
	expect.Equal(t, "what was typed, on a card marked as old", b.eval(element("[data-outdated] "+backoffField)+".value"), "12")
	b.screenshot("no-store")
}

func TestBrowserNeverScrollsSidewaysOnAPhone(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing(outage + ": " + strings.Repeat("x", 400))
	f.openBreaker()
	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 0, jobs.RetrySettings{MaxRetries: new(1_000_000), BackoffSeconds: new(0.001)}))
	b := f.browse("")
	b.expectToFitAPhone("sign-in")
	b.signIn(strings.Repeat("W", 60), password)
	for _, page := range []string{"overview", "configuration", "inputs", "outputs"} {
		b.open("?page=" + page)
		b.expectToFitAPhone(page)
	}
	b.follow("a.danger")
	b.expectToFitAPhone("discard")
}

// screenshot saves the whole page in both widths, light and dark, if -screenshots is set.
func (b tab) screenshot(name string) {
	if *screenshots == "" {
		return
	}
	for _, width := range []int{360, 1280} {
		for _, scheme := range []string{"dark", "light"} {
			b.resize(width, 600)
			height, err := strconv.Atoi(b.eval("document.documentElement.scrollHeight"))
			expect.NoError(b.fixture, err)
			b.resize(width, height)
			b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
			file := filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
			expect.NoError(b.fixture, os.WriteFile(file, b.call("Page.captureScreenshot", nil).Data, 0o600))
		}
	}
}
