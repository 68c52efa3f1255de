package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Saved is a group of settings that can be changed while a connector runs. Saved values are kept
// in the store, and override the configuration on every node.
type Saved[S HTTPSettings | RetrySettings] struct {
	// Configured has each value from the file, or else from the code, or else the default.
	Configured S
	// Saved has only the fields that were saved.
	Saved S
	// Current has the values that are in force.
	Current S
	// Revision counts the saves. Pass it to the next save.
	Revision int64
}

// Settings holds all that can be changed while a connector runs. The maps are keyed by name.
type Settings struct {
	HTTP            Saved[HTTPSettings]
	Inputs, Outputs map[string]Saved[RetrySettings]
}

// ErrConflict means that someone else has saved the same settings since the given revision.
// Nothing was changed.
var ErrConflict = errors.New("the settings were changed by someone else in the meantime")

// httpSettingsName is the key of the HTTP settings in the store. A flow's key is its ID.
const httpSettingsName = "http"

// Settings returns the configured, saved and current settings.
func (n *Node) Settings(ctx context.Context) (Settings, error) {
	s := Settings{Inputs: map[string]Saved[RetrySettings]{}, Outputs: map[string]Saved[RetrySettings]{}}
	err := n.store.View(ctx, func(t *store.Tx) {
		t.LoadSettings()
		s.HTTP, _ = n.httpSettings(t)
		for _, in := range n.inputs {
			s.Inputs[in.name] = in.retrySettings(t)
		}
		for _, out := range n.outputs {
			s.Outputs[out.name] = out.retrySettings(t)
		}
	})
	return s, err
}

// SaveHTTP replaces the saved settings for the HTTP calls of all inputs. Nil fields follow the
// configuration, so the zero value resets everything. Running jobs see the change within about a
// second. It returns a [SettingError] for a bad value, and [ErrConflict] for an outdated revision.
func (n *Node) SaveHTTP(ctx context.Context, revision int64, s HTTPSettings) error {
	return saveSettings(ctx, n, httpSettingsName, revision, s)
}

// SaveInput is like [Node.SaveHTTP], for the retry settings of an input. They apply from the next
// failure on. A job that is already parked keeps its retry time.
func (n *Node) SaveInput(ctx context.Context, input string, revision int64, s RetrySettings) error {
	return withWorker(n, "input", input, func(in *collector) error { return saveSettings(ctx, n, in.id, revision, s) })
}

// SaveOutput is like [Node.SaveInput], for an output.
func (n *Node) SaveOutput(ctx context.Context, output string, revision int64, s RetrySettings) error {
	return withWorker(n, "output", output, func(out *sender) error { return saveSettings(ctx, n, out.id, revision, s) })
}

func saveSettings[S validator](ctx context.Context, n *Node, name string, revision int64, s S) error {
	value, err := json.Marshal(s)
	if err := cmp.Or(checkSettings("", s), err); err != nil {
		return err
	}
	return n.store.Update(ctx, func(t *store.Tx) error {
		if !t.SaveSetting(name, string(value), revision) {
			return ErrConflict
		}
		t.AfterCommit(func() { n.log.Info("settings saved", "for", name, "settings", string(value)) })
		return nil
	})
}

func (f *flow) retrySettings(t *store.Tx) (s Saved[RetrySettings]) {
	s.Revision, _ = t.LoadSetting(f.id, &s.Saved)
	s.Configured, s.Current = f.retry, s.Saved.or(f.retry)
	return s
}

func (n *Node) httpSettings(t *store.Tx) (s Saved[HTTPSettings], ok bool) {
	s.Revision, ok = t.LoadSetting(httpSettingsName, &s.Saved)
	s.Configured, s.Current = n.http, settingsfile.Or(s.Saved, n.http)
	return s, ok
}

// loadCallDefaults refreshes the HTTP defaults that running inputs get through their contexts.
func (n *Node) loadCallDefaults(t *store.Tx) {
	if s, ok := n.httpSettings(t); ok {
		n.callDefaults.Store(&resilience.CallDefaults{
			ConnectTimeout: time.Duration(*s.Current.ConnectTimeoutMs) * time.Millisecond,
			MaxRetries:     *s.Current.MaxRetries,
			RetryInterval:  time.Duration(*s.Current.RetryIntervalMs) * time.Millisecond,
		})
	}
}
