package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
)

const keysPerPage = 50

// keyStates names the states of a key, worst first.
var keyStates = []stateFilter{
	{State: string(jobs.KeyFailed), Label: "Given up", Severity: failed},
	{State: string(jobs.KeyParked), Label: "Parked", Severity: warning},
	{State: string(jobs.KeyCollecting), Label: "Collecting", Severity: busy},
	{State: string(jobs.KeyIdle), Label: "Idle", Severity: healthy},
	{State: string(jobs.KeyRemoved), Label: "Removed", Severity: inactive},
}

// A keyList is one page of an input's keys, in the form that acts on them.
type keyList struct {
	Of              subject
	Action, Version string
	Notice          *notice
	Listing         *listing
	Rows            []keyRow
	// AllTokens names every key of the page that can be chosen, for a browser without JavaScript.
	AllTokens string
	// From and To are what was typed into a form that was rejected. Zone is the present name of their time zone.
	From, To, Zone string
	BackfillOpen   bool
}

type keyRow struct {
	Token, Text                  string
	State                        stateFilter
	Chosen, Removed, Backfilling bool
	Checkpoint, NextRetry        *displayTime
	Error                        *failure
}

func (p pageLocation) keyQuery() jobs.KeyQuery {
	return jobs.KeyQuery{Search: p.search, State: jobs.KeyState(p.state), Offset: p.offset, Limit: keysPerPage}
}

// countKeys returns a filter for each state, which links to the input's keys in that state.
func countKeys(in jobs.InputStatus) (states []stateFilter, total int) {
	for _, f := range keyStates {
		f.count, f.Link = in.Keys[jobs.KeyState(f.State)], pageLocation{page: keysPage, input: in.Name, state: f.State}.link()
		states, total = append(states, f), total+f.count
	}
	return states, total
}

// listKeys returns the page of keys that the location asks for. It returns [jobs.ErrNotFound] unless
// the location names an input with keys.
func (req *request) listKeys(inputs []jobs.InputStatus, times timeFormatter, result actionResult) (*keyList, error) {
	ctx, at := req.r.Context(), req.location
	i := slices.IndexFunc(inputs, func(in jobs.InputStatus) bool { return in.Name == at.input && in.Keys != nil })
	if i < 0 {
		return nil, jobs.ErrNotFound
	}
	in := inputs[i]
	states, total := countKeys(in)
	at.offset = pageStart(at.offset, total, keysPerPage)
	found, matches, err := req.node.Keys(ctx, in.Name, at.keyQuery())
	if last := pageStart(at.offset, matches, keysPerPage); err == nil && last < at.offset {
		at.offset = last
		found, matches, err = req.node.Keys(ctx, in.Name, at.keyQuery())
	}
	if err != nil {
		return nil, err
	}

	list := &keyList{
		Of: subjectOf(inputKind, in.Name), Action: at.link(), Version: fmt.Sprint(in.Keys[jobs.KeyFailed], " ", in.Keys[jobs.KeyParked]),
		Notice: result.notice.given(times.format(in.RejectedUntil)), Listing: listingOf(at, "keys", states, matches, keysPerPage),
		Zone: times.now.In(times.zone).Format("MST"),
	}
	var chosen, all []string
	if result.rejected != nil {
		typed := result.rejected.typed
		chosen, list.From, list.To, list.BackfillOpen = chosenTokens(typed), typed.Get("from"), typed.Get("to"), typed.Get("do") != doRetryKeys
	}
	for _, k := range found {
		row := keyRowOf(k, times)
		if !row.Removed {
			row.Chosen, all = slices.Contains(chosen, row.Token), append(all, row.Token)
		}
		list.Rows = append(list.Rows, row)
	}
	list.AllTokens = strings.Join(all, " ")
	return list, nil
}

func keyRowOf(k jobs.KeyStatus, times timeFormatter) keyRow {
	row := keyRow{
		Token: keyToken(k.Key), Text: keyText(k.Key), Removed: k.State == jobs.KeyRemoved, Backfilling: k.Checkpoint.Before(k.Start),
		Checkpoint: times.format(k.Checkpoint), NextRetry: times.format(k.NextRetry),
	}
	for _, row.State = range keyStates {
		if row.State.State == string(k.State) {
			break
		}
	}
	if k.Error != "" {
		row.Error = &failure{At: times.format(k.ErrorAt), Text: errorText(k.Error)}
	}
	return row
}

// NextTry says when a key without a parked retry is read again after a failure.
func (r keyRow) NextTry() string {
	switch r.State.Severity {
	case failed:
		return "With the next run"
	case warning:
		return "Now, or in its turn"
	}
	return ""
}
