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

// An editor shows and changes the settings of one subject, as they were when it was made.
type editor interface {
	// form shows what is in force, or else a draft that was refused.
	form(*draft) *form
	// preview returns the waits that would follow from what is typed, or nil if it has none.
	preview(typed url.Values) *waits
	save(ctx context.Context, revision int64, typed url.Values) (change []string, err error)
	// reset lets the setting of a key follow the configuration again, or all of them.
	reset(ctx context.Context, revision int64, key string) (change []string, err error)
}

const allKeys = "all"

// errUnchanged says that what was to be saved already is, as after a double click.
var errUnchanged = errors.New("nothing to change")

// editorOf returns nil if the subject has no settings.
func editorOf(node *jobs.Node, all jobs.Settings, of subject) editor {
	if of == httpKind {
		return group[jobs.HTTPSettings]{of: of, fields: httpFields, now: all.HTTP, store: node.SaveHTTP}
	}
	kind, name := of.split()
	byName, store := all.Inputs, node.SaveInput
	if kind == outputKind {
		byName, store = all.Outputs, node.SaveOutput
	}
	now, found := byName[name]
	if !found || kind != inputKind && kind != outputKind {
		return nil
	}
	return group[jobs.RetrySettings]{
		of: of, fields: retryFields, now: now,
		store: func(ctx context.Context, revision int64, s jobs.RetrySettings) error {
			return store(ctx, name, revision, s)
		},
		waits: func(s jobs.RetrySettings) *waits {
			// The cap in force may have been raised to meet the back-off that is being replaced.
			if now.Saved.MaxBackoffSeconds == nil {
				s.MaxBackoffSeconds = now.Configured.MaxBackoffSeconds
			}
			return waitsOf(s)
		},
	}
}

// A group is the editor of an S.
type group[S jobs.HTTPSettings | jobs.RetrySettings] struct {
	of     subject
	fields []field[S]
	now    jobs.Saved[S]
	store  func(context.Context, int64, S) error
	waits  func(S) *waits
}

// read lays what is typed over s. Its error has a SettingError for each bad value.
func (g group[S]) read(s S, typed url.Values) (S, error) {
	var errs []error
	for _, f := range g.fields {
		if problem := f.set(&s, typed.Get(f.Key)); problem != "" {
			errs = append(errs, &jobs.SettingError{Key: f.Key, Problem: problem})
		}
	}
	return s, errors.Join(errs...)
}

func (g group[S]) preview(typed url.Values) *waits {
	if g.waits == nil {
		return nil
	}
	s, err := g.read(g.now.Current, typed)
	if err != nil {
		return &waits{Summary: "The waits are shown when all the values are valid."}
	}
	return g.waits(s)
}

// save keeps only what differs from the configuration, so that the rest goes on following
// the file. A setting that was saved by a program and has no field stays as it is.
func (g group[S]) save(ctx context.Context, revision int64, typed url.Values) ([]string, error) {
	next, err := g.read(g.now.Saved, typed)
	if err != nil {
		return nil, err
	}
	for _, f := range g.fields {
		if f.text(next) == f.text(g.now.Configured) {
			f.unset(&next)
		}
	}
	return g.replace(ctx, revision, next)
}

func (g group[S]) reset(ctx context.Context, revision int64, key string) ([]string, error) {
	var next S
	if key != allKeys {
		i := slices.IndexFunc(g.fields, func(f field[S]) bool { return f.Key == key })
		if i < 0 {
			return nil, fmt.Errorf("setting %q: %w", key, jobs.ErrNotFound)
		}
		next = g.now.Saved
		g.fields[i].unset(&next)
	}
	return g.replace(ctx, revision, next)
}

// replace stores next, and describes the change for the log.
func (g group[S]) replace(ctx context.Context, revision int64, next S) (change []string, err error) {
	if reflect.DeepEqual(next, g.now.Saved) {
		return nil, errUnchanged
	}
	for _, f := range g.fields {
		if to := f.text(next); to != f.text(g.now.Saved) {
			if to == "" {
				to = f.text(g.now.Configured)
			}
			change = append(change, fmt.Sprintf("%s: %s to %s", f.Label, f.worded(f.text(g.now.Current)), f.worded(to)))
		}
	}
	return change, g.store(ctx, revision, next)
}
