package console

import (
	"errors"
	"net/url"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// A draft is a form that was sent and refused.
type draft struct {
	// typed is nil after a reset.
	typed    url.Values
	revision int64
	err      error
}

// A form edits the settings of a subject.
type form struct {
	Of               subject
	Action, Preview  string
	Revision         int64
	Controls         []control
	Waits            *waits
	Refused          bool
	Conflict, Retype bool
	// Overridden says that something is saved over the configuration.
	Overridden bool
}

// A control is a field as a form shows it.
type control struct {
	caption
	ID, Value, Problem string
	Focus              bool
	// Configured is set if a value is saved over it, and Differs if that is another.
	Configured string
	Differs    bool
	// Theirs is set after a conflict, if what is in force is not what was typed.
	Theirs string
}

func (g group[S]) form(d *draft) *form {
	var nothing S
	out := &form{
		Of: g.of, Action: place{page: g.of.page()}.link(), Preview: place{page: waitsFragment}.link(),
		Revision: g.now.Revision, Refused: d != nil, Overridden: g.now.Saved != nothing,
	}
	if d == nil {
		d = &draft{}
	}
	out.Conflict = errors.Is(d.err, jobs.ErrConflict)
	out.Retype = out.Conflict && d.typed != nil
	if out.Refused && !out.Conflict {
		// The operator has not yet seen what may have been saved since.
		out.Revision = d.revision
	}
	shown, focused := url.Values{}, false
	for _, f := range g.fields {
		inForce := f.text(g.now.Current)
		c := control{caption: f.caption, ID: string(g.of) + "-" + f.Key, Value: inForce, Problem: problemWith(f.Key, d.err)}
		if d.typed != nil {
			c.Value = d.typed.Get(f.Key)
		}
		if configured := f.text(g.now.Configured); f.text(g.now.Saved) != "" || inForce != configured {
			c.Configured, c.Differs = f.worded(configured), inForce != configured
		}
		if out.Retype && c.Value != inForce {
			c.Theirs = f.worded(inForce)
		}
		if c.Problem != "" && !focused {
			c.Focus, focused = true, true
		}
		shown.Set(f.Key, c.Value)
		out.Controls = append(out.Controls, c)
	}
	out.Waits = g.preview(shown)
	return out
}

// problemWith finds what an error, which may join several, says about one setting.
func problemWith(key string, err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			if problem := problemWith(key, part); problem != "" {
				return problem
			}
		}
	} else if e, ok := errors.AsType[*jobs.SettingError](err); ok && e.Key == key {
		return e.Problem
	}
	return ""
}
