package console

import "fmt"

// A listing is the search form, the state filters and the pager of a long list.
type listing struct {
	// Label names the search field. Page, Input and State are the form's hidden fields.
	Label                      string
	Action, Page, Input, State string
	Search, ClearSearch        string
	Filters                    []stateFilter
	Range, Previous, Next      string
}

// A stateFilter links to the items of a list that are in one state.
type stateFilter struct {
	// State is the value of "state" in the link, and empty for all states.
	State, Label string
	Severity     severity
	Link         string
	Current      bool
	count        int
}

// Count formats the number of items in the state.
func (f stateFilter) Count() string { return withCommas(f.count) }

// pageStart returns the offset of the page that holds an offset, or of the last page if the list is
// no longer that long.
func pageStart(offset, total, perPage int) int {
	return max(min(offset, total-1), 0) / perPage * perPage
}

// listingOf describes the page of a list that starts at at.offset. matches is the number of items that
// pass the search and the filter, and states counts all the items.
func listingOf(at pageLocation, noun string, states []stateFilter, matches, perPage int) *listing {
	var anchor string
	if at.page == overviewPage {
		anchor = "#section-Inputs" // other sections may come first
	}
	link := func(search, state string, offset int) string {
		to := at
		to.search, to.state, to.offset = search, state, offset
		return to.link() + anchor
	}
	l := &listing{Label: "Search " + noun, Action: "?" + anchor, Page: at.page, Input: at.input, State: at.state, Search: at.search}
	if at.search != "" {
		l.ClearSearch = link("", at.state, 0)
	}
	all := stateFilter{Label: "All"}
	for _, s := range states {
		all.count += s.count
	}
	for _, f := range append([]stateFilter{all}, states...) {
		if f.Link, f.Current = link(at.search, f.State, 0), f.State == at.state; f.count > 0 || f.Current || f.State == "" {
			l.Filters = append(l.Filters, f)
		}
	}

	l.Range = fmt.Sprintf("%s to %s of %s", withCommas(at.offset+1), withCommas(min(at.offset+perPage, matches)), withCommas(matches))
	switch {
	case all.count == 0:
		l.Range = "There are no " + noun + " yet."
	case matches == 0:
		l.Range = "No " + noun + " match."
	case matches < all.count:
		l.Range += " found"
	}
	if at.offset > 0 {
		l.Previous = link(at.search, at.state, at.offset-perPage)
	}
	if at.offset+perPage < matches {
		l.Next = link(at.search, at.state, at.offset+perPage)
	}
	return l
}
