package console

import (
	"net/url"
	"slices"
	"sync"
)

// A submission is one posting of a form, together with its repeats, such as from a double click.
type submission struct {
	// The mutex makes a repeat wait for the result of the first request.
	sync.Mutex
	form string
	// confirmation is set once the action has succeeded, and location is the page that shows it.
	location     pageLocation
	confirmation url.Values
}

// recentSubmissions lets a repeat get the first request's confirmation, without acting again.
type recentSubmissions struct {
	mu   sync.Mutex
	list []*submission
}

const submissionsKept = 100

// find returns the submission of a form. The field "nonce" is new each time that a form is rendered,
// so an operator can still do the same thing twice on purpose.
func (r *recentSubmissions) find(sent url.Values) *submission {
	s := &submission{form: sent.Encode()}
	if sent.Get("nonce") == "" {
		return s
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.list, func(old *submission) bool { return old.form == s.form }); i >= 0 {
		return r.list[i]
	}
	r.list = slices.Insert(r.list[:min(len(r.list), submissionsKept-1)], 0, s)
	return s
}
