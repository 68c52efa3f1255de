package store

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// LoadSetting decodes the JSON that is saved under a name. The revision is 0 if nothing is saved.
func (t *Tx) LoadSetting(name string, into any) (revision int64, ok bool) {
	var value string
	if t.queryRow([]any{&value, &revision}, `SELECT value, revision FROM sturdy_setting WHERE name = $1`, name) {
		if err := json.Unmarshal([]byte(value), into); err != nil {
			t.err = fmt.Errorf("the saved settings of %s are damaged: %w", name, err)
		}
	}
	return revision, t.err == nil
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
