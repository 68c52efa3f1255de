package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// A notice reports the result of an action.
type notice struct {
	Severity severity
	Text     string
	// Done is the action, if it succeeded.
	Done string
}

// unchanged replaces the action's name in a confirmation if there was nothing to do.
const unchanged = "unchanged"

const (
	noticeCookiePrefix = "sturdy-notice-"
	noticeSeconds      = 60
)

// confirm redirects to a page that shows a confirmation once. The confirmation travels in a cookie, so
// a URL alone cannot show it. The URL names the cookie, so another tab's refresh does not use it up.
func (req *request) confirm(confirmation url.Values) {
	req.submission.location, req.submission.confirmation = req.location, confirmation
	id := rand.Text()
	http.SetCookie(req.w, &http.Cookie{
		Name: noticeCookiePrefix + id, Value: confirmation.Encode(), MaxAge: noticeSeconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	seeOther(req.w, req.location.link("notice", id))
}

// takeConfirmation returns the notice that [request.confirm] left for this request, if any. The texts
// are in the past tense, because the job may have moved on before the page is shown.
func (req *request) takeConfirmation() actionResult {
	cookie, err := req.r.Cookie(noticeCookiePrefix + req.r.URL.Query().Get("notice"))
	if err != nil {
		return actionResult{}
	}
	http.SetCookie(req.w, &http.Cookie{Name: cookie.Name, MaxAge: -1})
	confirmation, _ := url.ParseQuery(cookie.Value) // an invalid value names no action
	of, done := subject(confirmation.Get("of")), confirmation.Get("done")
	applies := "It applies on every node from the next failure. A job that is already parked keeps its time."
	if of == httpKind {
		applies = "It applies on every node within a few seconds."
	}
	count, _ := strconv.ParseUint(confirmation.Get("count"), 10, 63) // an invalid number gives 0
	keys := plural(count, "key", "keys")
	text, known := map[string]string{
		doSave:      "Saved. " + applies,
		doReset:     "Reset to the configuration file. " + applies,
		unchanged:   "Nothing needed saving: these values were already in force.",
		doRun:       "It was told to run now. Look for the result among its recent runs.",
		doSend:      "It was told to send now. Look for the result among its recent runs.",
		doResend:    "The batch was put back in line to be sent.",
		doResendAll: "Put back in line to be sent: " + batches(int64(count)) + ".",
		doDiscard:   "The batch is discarded.",

		doRetryKeys:      "Any failed reads of " + keys + " were told to run now, along with the keys that failed in the same reads.",
		doBackfill:       "A backfill of " + keys + " was put in line. Records that were already collected are delivered again.",
		doCancelBackfill: "For " + keys + ", any backfill from before the first collection was cancelled.",
	}[done]
	if !known {
		return actionResult{}
	}
	return actionResult{of: of, notice: &notice{healthy, text, done}}
}

// sendingActions are the actions that lead to a request.
var sendingActions = []string{doRun, doSend, doResend, doResendAll, doRetryKeys, doBackfill}

// given corrects the notice during the wait after rejected credentials, which an action cannot end.
func (n *notice) given(rejectedUntil *displayTime) *notice {
	if n == nil || rejectedUntil == nil || !slices.Contains(sendingActions, n.Done) {
		return n
	}
	return &notice{warning, "It is queued, but nothing is sent before " + rejectedUntil.Absolute +
		" unless the credentials were changed or the connector was restarted. Waiting for that uses no retry.", n.Done}
}
