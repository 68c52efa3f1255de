package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// Saved is a group of settings that can be changed while a connector runs. What is
// saved lies in the store and wins over the configuration, on every node.
type Saved[S HTTPSettings | RetrySettings] struct {
	// Configured is what holds without it: the file, then the code, then the default.
	Configured S
	// Saved has only the fields that were saved.
	Saved S
	// Current is what is in force.
	Current S
	// Revision counts the saves. The next one must name it.
	Revision int64
}

// Settings are those that can be changed while a connector runs. Inputs and Outputs are by name.
type Settings struct {
	HTTP            Saved[HTTPSettings]
	Inputs, Outputs map[string]Saved[RetrySettings]
}

// ErrConflict means that someone else has saved the same settings since the revision
// that was named. Nothing was changed.
var ErrConflict = errors.New("the settings were changed by someone else in the meantime")

const httpSetting = "http"

// Settings returns what is configured, saved and in force.
func (n *Node) Settings(ctx context.Context) (Settings, error) {
	s := Settings{Inputs: map[string]Saved[RetrySettings]{}, Outputs: map[string]Saved[RetrySettings]{}}
	err := n.store.view(ctx, func(t *tx) error {
		s.HTTP = n.savedHTTP(t)
		for _, in := range n.inputs {
			s.Inputs[in.name] = in.savedRetry(t)
		}
		for _, out := range n.outputs {
			s.Outputs[out.name] = out.savedRetry(t)
		}
		return nil
	})
	return s, err
}

// SaveHTTP replaces what is saved for the HTTP calls of all inputs. Fields that are nil
// follow the configuration, so the zero value resets all. Running jobs take it up
// within a second or so. A bad value is a [SettingError], and a revision that is no
// longer the latest is [ErrConflict].
func (n *Node) SaveHTTP(ctx context.Context, revision int64, s HTTPSettings) error {
	if err := s.check(""); err != nil {
		return err
	}
	return save(ctx, n, httpSetting, revision, s)
}

// SaveInput is [Node.SaveHTTP] for the retries of an input. They decide what follows
// the next failure; a job that is already parked keeps its time.
func (n *Node) SaveInput(ctx context.Context, input string, revision int64, s RetrySettings) error {
	in, err := find(n.inputs, "input", input)
	if err := cmp.Or(err, s.check("")); err != nil {
		return err
	}
	return save(ctx, n, in.id, revision, s)
}

// SaveOutput is [Node.SaveInput] for an output.
func (n *Node) SaveOutput(ctx context.Context, output string, revision int64, s RetrySettings) error {
	out, err := find(n.outputs, "output", output)
	if err := cmp.Or(err, s.check("")); err != nil {
		return err
	}
	return save(ctx, n, out.id, revision, s)
}

func save[S HTTPSettings | RetrySettings](ctx context.Context, n *Node, name string, revision int64, s S) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return n.store.update(ctx, func(t *tx) error {
		var latest int64
		if t.row(`SELECT revision FROM sturdy_setting WHERE name = $1`, name).into(&latest); latest != revision {
			return ErrConflict
		}
		t.exec(`INSERT INTO sturdy_setting (name, value, revision) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET value = $2, revision = $3`, name, string(value), revision+1)
		t.afterCommit(func() { n.log.Info("settings saved", "for", name, "settings", string(value)) })
		return nil
	})
}

func load[S HTTPSettings | RetrySettings](t *tx, name string, configured S, over func(saved, configured S) S) Saved[S] {
	s := Saved[S]{Configured: configured}
	var value string
	if t.row(`SELECT value, revision FROM sturdy_setting WHERE name = $1`, name).into(&value, &s.Revision) {
		if err := json.Unmarshal([]byte(value), &s.Saved); err != nil {
			t.err = fmt.Errorf("the saved settings of %s are damaged: %w", name, err)
		}
	}
	s.Current = over(s.Saved, configured)
	return s
}

func (f *flow) savedRetry(t *tx) Saved[RetrySettings] {
	return load(t, f.id, f.retry, RetrySettings.over)
}

func (n *Node) savedHTTP(t *tx) Saved[HTTPSettings] {
	return load(t, httpSetting, n.http, settingsfile.Or)
}

// loadCallDefaults brings what the running inputs' contexts answer up to date.
func (n *Node) loadCallDefaults(t *tx) {
	if s := n.savedHTTP(t); t.err == nil {
		n.calls.Store(s.Current.callDefaults())
	}
}
