package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// chosenTokens returns the tokens of the keys that are ticked in a form.
func chosenTokens(sent url.Values) []string {
	return append(strings.Fields(sent.Get("all")), sent["key"]...)
}

// changeKeys retries or backfills the chosen keys of an input, or cancels their backfill.
func (req *request) changeKeys(do string, of subject) {
	ctx, sent := req.r.Context(), req.r.PostForm
	_, input := of.split()
	req.location = req.location.on(keysPage).showing(of)
	reject := func(status int, problem string) {
		req.show(status, actionResult{of: of, notice: &notice{Severity: failed, Text: "Nothing was changed. " + problem}, rejected: &rejectedForm{typed: sent}})
	}
	tokens := chosenTokens(sent)
	from, to, problem := parseBackfill(sent.Get("from"), sent.Get("to"), req.nodeTimeFormatter())
	switch {
	case len(tokens) == 0:
		reject(http.StatusUnprocessableEntity, "Tick at least one key.")
		return
	case do == doBackfill && problem != "":
		reject(http.StatusUnprocessableEntity, problem)
		return
	}

	keys, err := req.keysOf(tokens)
	details := []string{"keys", strconv.Itoa(len(keys))}
	switch {
	case err != nil:
	case do == doRetryKeys:
		err = req.node.RetryKeys(ctx, input, keys)
	case do == doCancelBackfill:
		err = req.node.CancelBackfill(ctx, input, keys)
	default:
		err = req.node.BackfillKeys(ctx, input, keys, from, to)
		if details = append(details, "from", from.Format(time.RFC3339)); !to.IsZero() {
			details = append(details, "to", to.Format(time.RFC3339))
		}
	}
	switch {
	case errors.Is(err, errBadToken):
		req.notUnderstood()
	case errors.Is(err, jobs.ErrNotFound):
		reject(http.StatusNotFound, "The input no longer lists one of the chosen keys.")
	default:
		texts := make([]string, len(keys))
		for i, key := range keys {
			texts[i] = keyText(key)
		}
		req.finish(err, do, of, append(details, "chosen", strings.Join(texts, ", "))...)
	}
}

// parseBackfill reads the range of a backfill, or says what is wrong with it. to is zero if it was left empty.
func parseBackfill(typedFrom, typedTo string, clock timeFormatter) (from, to time.Time, problem string) {
	from, fromValid := parseLocalTime(typedFrom, clock.zone)
	to, toValid := parseLocalTime(typedTo, clock.zone)
	const want = " must be a date and a time that exist in the console's time zone, from 1970 on."
	switch {
	case !fromValid:
		problem = "“From”" + want
	case !toValid && typedTo != "":
		problem = "“To”" + want
	case !from.Before(clock.now):
		problem = "“From” must be in the past."
	case toValid && !from.Before(to):
		problem = "“To” must be later than “From”."
	}
	return from, to, problem
}

// parseLocalTime reads the value of a datetime-local field. It rejects a time that the clocks skipped,
// and a year such as 0026, which the field makes of "26".
func parseLocalTime(typed string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, typed, zone); err == nil && t.Format(layout) == typed && t.Year() >= 1970 {
			return t, true
		}
	}
	return time.Time{}, false
}
