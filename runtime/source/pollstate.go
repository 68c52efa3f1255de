package source

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source/internal/inspect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Many sources respond to a poll with status 200 and the state of the work, such as
// {"status": "running"}. That would otherwise be decoded as the result.

var (
	notFinished = resilience.Class{Status: http.StatusAccepted, Reason: ErrNotFinished}

	// These match a state in lower case, without its separators.
	failedState = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`fail|error|cancell?ed|abort|reject|timedout|timeout|expired|terminated|killed|unsuccess`)
	})
	runningState = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(new|accepted|submitted|scheduled|started|notstarted|(en)?queued|inqueue|inprogress|inprocess|` +
			`(pend|wait|start|runn|process|execut|work|prepar|creat|updat|delet|cancell?|retry)ing)$`)
	})
	succeededState = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(ok|ready|succeeded|success|successful|(job)?completed?|done|finished|processed)$`)
	})
)

// classify classifies a 2xx that came in response to a poll.
func (p *poll) classify(r *inspected) resilience.Class {
	if r.StatusCode == http.StatusAccepted {
		return notFinished
	}
	if status := wrappedStatus(r); status >= http.StatusBadRequest {
		return resilience.Class{Status: http.StatusBadRequest, Reason: &reported{ErrReported, "the status of the work", strconv.Itoa(status)}}
	}
	if p.result != nil && contentType(r.Response) == "application/http" {
		return resilience.Class{Status: r.StatusCode, Reason: errWrappedResult}
	}
	if !mediatype.IsJSON(contentType(r.Response)) {
		return resilience.Class{}
	}
	fields, _ := r.document().AsObject()
	asksAgain := r.Header["Retry-After"] != nil
	state := p.stateIn(fields, asksAgain)
	switch plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(state)); {
	case failedState().MatchString(plain):
		return resilience.Class{Status: http.StatusBadRequest, Reason: &reported{ErrReported, "the state of the work", r.document().String()}}
	case succeededState().MatchString(plain):
		if link, _ := inspect.FieldNamed(fields, "resourceLocation", "resultUrl", "result_url").AsString(); link != "" {
			r.Header.Set("Location", link)
		}
		if p.moved = p.result != nil && r.Header["Location"] != nil; p.moved {
			return notFinished
		}
		if p.result == nil {
			return resilience.Class{Status: r.StatusCode}
		}
	case runningState().MatchString(plain), state != "" && asksAgain:
		return notFinished
	case state != "" && !wire.Declares(p.result, slices.Collect(maps.Keys(fields))...):
		return resilience.Class{Status: http.StatusBadRequest, Reason: fmt.Errorf("the state of the work is %.40q, which is not known to mean success; a classify rule can say what it means", state)}
	}
	if p.monitor {
		return resilience.Class{Status: r.StatusCode, Reason: fmt.Errorf("its state is %.40q, and the source does not say where the result is", state)}
	}
	return resilience.Class{}
}

var errWrappedResult = fmt.Errorf("%w: the work is done, and its result came as application/http", ErrUnreadableResult)

// wrappedStatus returns the status of the work, as OData's status monitor gives it, or zero.
func wrappedStatus(r *inspected) (status int) {
	if status, err := strconv.Atoi(r.Header.Get("AsyncResult")); err == nil || contentType(r.Response) != "application/http" {
		return status
	}
	_, _ = fmt.Sscanf(string(startOf(r.body)), "%s %d", new(string), &status) // zero if that is no status line
	return status
}

// stateIn returns the state of the work, or "". If the result type declares a field such as
// "status", that field is data and not the state, unless the response is from a status monitor.
func (p *poll) stateIn(fields map[string]wire.Value, asksAgain bool) string {
	ofWork := func(name string) bool { return p.monitor || asksAgain || !wire.Declares(p.result, name) }
	if state := inspect.ValueOfField(inspect.FieldNamed(fields, "properties"), "provisioningState"); state.Kind() == wire.KindString {
		return textOf(state)
	}
	if fields["d"].Kind() == wire.KindObject && ofWork("d") {
		fields, _ = fields["d"].AsObject()
	}
	for _, name := range [...]string{"status", "state", "jobStatus", "job_status", "jobState", "job_state", "taskStatus", "task_status", "operationStatus"} {
		if state := inspect.FieldNamed(fields, name); state.Kind() == wire.KindString && ofWork(name) {
			return textOf(state)
		}
	}
	// Google's long-running operations have a flag and no state.
	switch done := fields["done"]; {
	case done.Kind() != wire.KindBool || !ofWork("done"):
		return ""
	case done.String() == "false":
		return "running"
	case fields["error"].Kind() == wire.KindObject:
		return "failed"
	}
	return "done"
}
