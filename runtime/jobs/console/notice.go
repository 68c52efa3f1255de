package console

import (
	"net/url"
	"strconv"
)

// A notice says what came of an action.
type notice struct {
	Level level
	Text  string
}

// unchanged stands in for the action in a redirect, if there was nothing to do.
const unchanged = "unchanged"

// confirmationIn reads what a redirect says was done. The words are chosen here, so a
// link cannot put its own on the page.
func confirmationIn(query url.Values) feedback {
	of := subject(query.Get("of"))
	applies := "It applies on every node from the next failure. A job that is already parked keeps its time."
	if of == httpKind {
		applies = "It applies on every node within a few seconds."
	}
	var text string
	switch query.Get("done") {
	case doSave:
		text = "Saved. " + applies
	case doReset:
		text = "Reset to the configuration file. " + applies
	case unchanged:
		text = "Nothing needed saving: these values were already in force."
	case doRun:
		text = "It was told to run now. The result will be among its recent runs."
	case doSend:
		text = "It was told to send now. The result will be among its recent runs."
	case doResend:
		text = "The batch is back in line to be sent."
	case doResendAll:
		n, _ := strconv.ParseUint(query.Get("batches"), 10, 63) // anything else is none
		text = "Put back in line to be sent: " + batches(int64(n)) + "."
	case doDiscard:
		text = "The batch is discarded."
	default:
		return feedback{}
	}
	return feedback{of: of, notice: &notice{fine, text}}
}
