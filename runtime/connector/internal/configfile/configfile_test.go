package configfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sturdy/sturdy/internal/expect"
)

type typedSettings struct {
	Every  time.Duration
	Since  *time.Time
	Limit  uint8 `json:"max"`
	Plants []struct{ Token Secret }
}

func load(t *testing.T, text string) (s typedSettings, secrets *Secrets, err error) {
	path, secrets := filepath.Join(t.TempDir(), "connector.json"), &Secrets{}
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err = Load(path, &s, secrets)
	return s, secrets, err
}

func TestSettingsHaveTheAuthorsTypes(t *testing.T) {
	s, secrets, err := load(t, `{"Settings": {"every": "90s", "Since": null, "MAX": 7, "Plants": [{"Token": "nested"}]}}`)
	expect.NoError(t, err)
	expect.Equal(t, "settings", s.Every == 90*time.Second && s.Since == nil && s.Limit == 7 && s.Plants[0].Token == "nested", true)
	expect.Equal(t, "hidden", secrets.Hide("a nested secret"), "a [hidden] secret")
	for settings, want := range map[string]string{
		`"Every": "private"`:                 `Settings.Every: want a duration`,
		`"Since": "private"`:                 `Settings.Since: want a time`,
		`"max": 256`:                         `Settings.max: want a whole number that fits uint8`,
		`"Plants": {"private": 1}`:           `Settings.Plants: want a list`,
		`"Plants": [{"Token": ["private"]}]`: `Settings.Plants.0.Token: want a string`,
		`"Plants": [{"Tokn": "private"}]`:    `Settings.Plants.0.Tokn: unknown setting; did you mean "Token"?`,
	} {
		_, _, err := load(t, `{"Settings": {`+settings+`}}`)
		expect.ErrorSays(t, err, want)
		expect.Equal(t, "quotes the value", strings.Contains(err.Error(), `"private`), false)
	}
}

func TestOversizedFileIsRefused(t *testing.T) {
	_, _, err := load(t, strings.Repeat(" ", maxFileBytes)+"{}")
	expect.ErrorSays(t, err, "larger than 16 MiB")
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"Sources": {"a": {"BaseUrl": "http://a/$${x}"}}, "Outputs": {"b": {"Type": "splunk", "Connection": null}}, "Jobs": null}`)
	f.Add(`{"Settings": {"max": ${A}, "Every": "${"}, "Server": {"Address": "[::1]:1", "Tls": 5}, "Health": [], "Log": {"Level": ""}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") || strings.Contains(text, `\u`) {
			t.Skip("it could name any file")
		}
		if _, _, err := load(t, text); err != nil && !strings.Contains(err.Error(), "connector.json: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzVariableStaysOneValue(f *testing.F) {
	f.Add("\"}, \\\n${B} $${")
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
			t.Skip("no variable can hold it")
		}
		t.Setenv("A", value)
		text, err := (&File{Secrets: &Secrets{}}).expand([]byte(`["\"<${A}>", 1]`))
		expect.NoError(t, err)
		var got []any
		expect.NoError(t, json.Unmarshal(text, &got))
		expect.Equal(t, "value", len(got) == 2 && got[0] == `"<`+value+">", true)
	})
}
