package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
)

const inputsPerPage = 10

// An inputList is one page of a connector's inputs.
type inputList struct {
	Cards []*card
	// Linked is the input that the location names, if it is not among Cards. An input that was just acted
	// on may have left the filter or the page, and the operator should keep both it and their place.
	Linked *card
	// Listing is nil if one page shows all the inputs.
	Listing *listing
}

func (l inputList) shown() []*card {
	if l.Linked == nil {
		return l.Cards
	}
	return append([]*card{l.Linked}, l.Cards...)
}

// listInputs selects the inputs that the location asks for, and completes only their cards. all holds
// a brief card for each of the inputs.
func (req *request) listInputs(all []*card, inputs []jobs.InputStatus, times timeFormatter) (list inputList, err error) {
	at, search := req.location, strings.ToLower(req.location.search)
	matches := slices.DeleteFunc(slices.Clone(all), func(c *card) bool {
		return !strings.Contains(c.Name, search) || at.state != "" && !strings.EqualFold(c.State, at.state)
	})
	if at.page == overviewPage {
		// Only the overview is sorted. Other pages have forms, which must not move while they are in use.
		matches = sortedBySeverity(matches)
	}
	at.input, at.offset = "", pageStart(at.offset, len(matches), inputsPerPage)
	list.Cards = matches[at.offset:min(at.offset+inputsPerPage, len(matches))]
	if len(list.Cards) < len(all) || at.search != "" || at.state != "" {
		list.Listing = listingOf(at, "inputs", countStates(all, at.state), len(matches), inputsPerPage)
	}
	for i, c := range all {
		if !slices.Contains(list.Cards, c) {
			if c.Name != req.location.input {
				continue
			}
			list.Linked = c
		}
		in := inputs[i]
		if in.Recent, err = req.node.InputAttempts(req.r.Context(), in.Name); err != nil {
			return inputList{}, err
		}
		c.describeInput(in, times)
	}
	return list, nil
}

// countStates returns a filter for each badge on the cards, worst first, and one for the chosen state
// even if no card is in it any more.
func countStates(cards []*card, chosen string) (states []stateFilter) {
	for _, c := range cards {
		i := slices.IndexFunc(states, func(f stateFilter) bool { return f.Label == c.State })
		if i < 0 {
			i, states = len(states), append(states, stateFilter{State: strings.ToLower(c.State), Label: c.State, Severity: c.Severity})
		}
		states[i].count++
	}
	slices.SortFunc(states, func(a, b stateFilter) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.State, b.State))
	})
	if chosen != "" && !slices.ContainsFunc(states, func(f stateFilter) bool { return f.State == chosen }) {
		states = append(states, stateFilter{State: chosen, Label: chosen})
	}
	return states
}
