package store

import (
	"cmp"
	"encoding/json"
	"fmt"
)

type setting struct {
	name, value string
	revision    int64
}

func (s *setting) fields() []any { return []any{&s.name, &s.value, &s.revision} }

const selectSettings = `SELECT name, value, revision FROM sturdy_setting`

// LoadSettings reads all saved settings in one query, for [Tx.LoadSetting] in the same view.
func (t *Tx) LoadSettings() {
	t.settings = map[string]setting{}
	for s := range query(t, (*setting).fields, selectSettings) {
		t.settings[s.name] = s
	}
}

// LoadSetting decodes the JSON that is saved under a name. The revision is 0 if nothing is saved.
func (t *Tx) LoadSetting(name string, into any) (revision int64, ok bool) {
	s, found := t.settings[name]
	if t.settings == nil {
		found = t.queryRow(s.fields(), selectSettings+` WHERE name = $1`, name)
	}
	if found {
		if err := json.Unmarshal([]byte(s.value), into); err != nil {
			t.err = fmt.Errorf("the saved settings of %s are damaged: %w", name, err)
		}
	}
	return s.revision, t.err == nil
}

// SaveSetting saves JSON under a name, and counts up the revision. It changes nothing and returns
// false unless revision is the current one.
func (t *Tx) SaveSetting(name, value string, revision int64) (saved bool) {
	var current int64
	t.queryRow([]any{&current}, `SELECT revision FROM sturdy_setting WHERE name = $1`, name)
	return current == revision && t.exec(`INSERT INTO sturdy_setting (name, value, revision) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET value = $2, revision = $3`, name, value, revision+1) > 0
}

// ReplaceSetting saves a value as JSON under a name, whatever the revision.
func (t *Tx) ReplaceSetting(name string, value any) {
	text, err := json.Marshal(value)
	t.err = cmp.Or(t.err, err)
	t.exec(`INSERT INTO sturdy_setting (name, value, revision) VALUES ($1, $2, 1)
		ON CONFLICT (name) DO UPDATE SET value = $2`, name, string(text))
}
