package console

import (
	"errors"
	"net/url"
	"strconv"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// A rejectedForm is a submitted form that could not be saved.
type rejectedForm struct {
	// typed is nil if the form was a reset.
	typed    url.Values
	revision int64
	err      error
}

// A form edits the settings of a subject.
type form struct {
	Of              subject
	Action, Preview string
	Revision        int64
	Controls        []control
	Waits           *retryPreview
	Rejected        bool
	// StoreFailed is true if the form was rejected through no fault of its values.
	StoreFailed bool
	// Conflict is true if someone else saved first, and CanOverwrite if that blocked a save.
	Conflict, CanOverwrite bool
	// Overridden is true if any saved value overrides the configuration.
	Overridden bool
}

// A control is one input element of a form, with the texts around it.
type control struct {
	fieldInfo
	ID, Value, Problem string
	Focus              bool
	// Configured is the file's value, if a saved value overrides it. Differs is true if they differ.
	Configured string
	Differs    bool
	// Theirs is the value that someone else saved, if it conflicts with what was typed.
	Theirs string
}

func (e settingsEditor[S]) form(action string, rejected *rejectedForm) *form {
	var nothing S
	out := &form{
		Of: e.of, Action: action, Preview: pageLocation{page: waitsFragment}.link(),
		Revision: e.settings.Revision, Rejected: rejected != nil, Overridden: e.settings.Saved != nothing,
	}
	if rejected == nil {
		rejected = &rejectedForm{}
	}
	out.Conflict = errors.Is(rejected.err, jobs.ErrConflict)
	out.CanOverwrite = out.Conflict && rejected.typed != nil
	if out.Rejected && !out.Conflict {
		// The old revision is kept, because the operator has not seen what others may have saved since.
		out.Revision = rejected.revision
	}
	shown, focused := url.Values{}, false
	for _, f := range e.fields {
		inForce := f.text(e.settings.Current)
		c := control{fieldInfo: f.fieldInfo, ID: string(e.of) + "-" + f.Key, Value: inForce, Problem: problemWith(f.Key, rejected.err)}
		if rejected.typed != nil {
			c.Value = rejected.typed.Get(f.Key)
		}
		if configured := f.text(e.settings.Configured); f.text(e.settings.Saved) != "" || inForce != configured {
			c.Configured, c.Differs = f.withUnit(configured), inForce != configured
		}
		if out.CanOverwrite && c.Value != inForce {
			c.Theirs = f.withUnit(inForce)
		}
		if c.Problem != "" && !focused {
			c.Focus, focused = true, true
		}
		shown.Set(f.Key, c.Value)
		out.Controls = append(out.Controls, c)
	}
	out.Waits = e.preview(shown)
	return out
}

// unsavedForm rebuilds a form from what was sent, without the store.
func unsavedForm(sent url.Values) *form {
	of := subject(sent.Get("of"))
	revision, _ := strconv.ParseInt(sent.Get("revision"), 10, 64) // changeSettings has checked it
	out := &form{Of: of, Action: pageLocation{page: of.page()}.showing(of).link(), Revision: revision, Rejected: true, StoreFailed: true}
	if out.Controls = typedControls(of, retryFields, sent); of == httpKind {
		out.Controls = typedControls(of, httpFields, sent)
	}
	return out
}

func typedControls[S any](of subject, fields []field[S], typed url.Values) (controls []control) {
	for _, f := range fields {
		controls = append(controls, control{fieldInfo: f.fieldInfo, ID: string(of) + "-" + f.Key, Value: typed.Get(f.Key)})
	}
	return controls
}

// problemWith returns what err, which may join several errors, says about one setting.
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
