package console

import (
	"net/url"
	"strconv"
)

// A notice reports the result of an action.
type notice struct {
	Severity severity
	Text     string
}

// unchanged replaces the action's name in a redirect if there was nothing to do.
const unchanged = "unchanged"

// confirmationIn returns the notice for the action that a redirect's query names. The texts are fixed
// here, so that a crafted link cannot put its own text on the page.
func confirmationIn(query url.Values) actionResult {
	of := subject(query.Get("of"))
	applies := "It applies on every node from the next failure. A job that is already parked keeps its time."
	if of == httpKind {
		applies = "It applies on every node within a few seconds."
	}
	resent, _ := strconv.ParseUint(query.Get("batches"), 10, 63) // an invalid number gives 0
	text, known := map[string]string{
		doSave:      "Saved. " + applies,
		doReset:     "Reset to the configuration file. " + applies,
		unchanged:   "Nothing needed saving: these values were already in force.",
		doRun:       "It was told to run now. The result will be among its recent runs.",
		doSend:      "It was told to send now. The result will be among its recent runs.",
		doResend:    "The batch is back in line to be sent.",
		doResendAll: "Put back in line to be sent: " + batches(int64(resent)) + ".",
		doDiscard:   "The batch is discarded.",
	}[query.Get("done")]
	if !known {
		return actionResult{}
	}
	return actionResult{of: of, notice: &notice{healthy, text}}
}
