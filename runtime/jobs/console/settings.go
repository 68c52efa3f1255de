package console

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// An editor shows and changes the settings of one subject. It holds a snapshot of them.
type editor interface {
	// form returns the form with the current values, or with those of a rejected form.
	form(action string, rejected *rejectedForm) *form
	// preview returns the waits that the typed values would give, or nil for the HTTP settings.
	preview(typed url.Values) *retryPreview
	save(ctx context.Context, revision int64, typed url.Values) (change []string, err error)
	// reset removes the saved value of one key, or of all keys for allKeys.
	reset(ctx context.Context, revision int64, key string) (change []string, err error)
}

const allKeys = "all"

// errUnchanged means that the same values are already saved, as after a double click.
var errUnchanged = errors.New("nothing to change")

// editorOf returns nil if the subject has no settings.
func editorOf(node *jobs.Node, all jobs.Settings, of subject) editor {
	if of == httpKind {
		return settingsEditor[jobs.HTTPSettings]{of: of, fields: httpFields, settings: all.HTTP, store: node.SaveHTTP}
	}
	kind, name := of.split()
	byName, store := all.Inputs, node.SaveInput
	if kind == outputKind {
		byName, store = all.Outputs, node.SaveOutput
	}
	settings, found := byName[name]
	if !found || kind != inputKind && kind != outputKind {
		return nil
	}
	return settingsEditor[jobs.RetrySettings]{
		of: of, fields: retryFields, settings: settings,
		store: func(ctx context.Context, revision int64, s jobs.RetrySettings) error {
			return store(ctx, name, revision, s)
		},
		waits: func(s jobs.RetrySettings) *retryPreview {
			// The current cap may have been raised to match the back-off that is being replaced.
			if settings.Saved.MaxBackoffSeconds == nil {
				s.MaxBackoffSeconds = settings.Configured.MaxBackoffSeconds
			}
			return previewRetries(s)
		},
	}
}

// A settingsEditor is the editor for settings of type S.
type settingsEditor[S jobs.HTTPSettings | jobs.RetrySettings] struct {
	of       subject
	fields   []field[S]
	settings jobs.Saved[S]
	store    func(context.Context, int64, S) error
	waits    func(S) *retryPreview
}

// read applies the typed values to s. Its error has a SettingError for each bad value.
func (e settingsEditor[S]) read(s S, typed url.Values) (S, error) {
	var errs []error
	for _, f := range e.fields {
		if problem := f.set(&s, typed.Get(f.Key)); problem != "" {
			errs = append(errs, &jobs.SettingError{Key: f.Key, Problem: problem})
		}
	}
	return s, errors.Join(errs...)
}

func (e settingsEditor[S]) preview(typed url.Values) *retryPreview {
	if e.waits == nil {
		return nil
	}
	s, err := e.read(e.settings.Current, typed)
	if err != nil {
		return &retryPreview{Summary: "The waits are shown when all the values are valid."}
	}
	return e.waits(s)
}

// save stores only the values that differ from the configuration, so that the others keep following
// the file. A setting that a program saved, and that the form lacks, is left unchanged.
func (e settingsEditor[S]) save(ctx context.Context, revision int64, typed url.Values) ([]string, error) {
	next, err := e.read(e.settings.Saved, typed)
	if err != nil {
		return nil, err
	}
	for _, f := range e.fields {
		if f.text(next) == f.text(e.settings.Configured) {
			f.unset(&next)
		}
	}
	return e.replace(ctx, revision, next)
}

func (e settingsEditor[S]) reset(ctx context.Context, revision int64, key string) ([]string, error) {
	var next S
	if key != allKeys {
		i := slices.IndexFunc(e.fields, func(f field[S]) bool { return f.Key == key })
		if i < 0 {
			return nil, fmt.Errorf("setting %q: %w", key, jobs.ErrNotFound)
		}
		next = e.settings.Saved
		e.fields[i].unset(&next)
	}
	return e.replace(ctx, revision, next)
}

// replace stores next, and describes the change for the log.
func (e settingsEditor[S]) replace(ctx context.Context, revision int64, next S) (change []string, err error) {
	if reflect.DeepEqual(next, e.settings.Saved) {
		return nil, errUnchanged
	}
	for _, f := range e.fields {
		if to := f.text(next); to != f.text(e.settings.Saved) {
			if to == "" {
				to = f.text(e.settings.Configured)
			}
			change = append(change, fmt.Sprintf("%s: %s to %s", f.Label, f.withUnit(f.text(e.settings.Current)), f.withUnit(to)))
		}
	}
	return change, e.store(ctx, revision, next)
}
