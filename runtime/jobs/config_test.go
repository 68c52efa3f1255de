package jobs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

var badSettings = map[string]string{
	`"Inputs": {"in": {"MaxRetrys": 3}}`:                               `Jobs.Inputs.in.MaxRetrys: unknown setting; did you mean "MaxRetries"?`,
	`"Inputs": {"in": {"Backoff": 3}}`:                                 `Jobs.Inputs.in.Backoff: unknown setting`,
	`"Inputs": {"in": {"MaxRetries": -1}}`:                             `Jobs.Inputs.in.MaxRetries: -1 is out of range`,
	`"Inputs": {"in": {"MaxRetries": 1.5}}`:                            `Jobs.Inputs.in.MaxRetries: want a whole number`,
	`"Inputs": {"in": {"Retry": "yes"}}`:                               `Jobs.Inputs.in.Retry: want true or false`,
	`"Inputs": {"in": {"BackoffSeconds": 0}}`:                          `Jobs.Inputs.in.BackoffSeconds: 0 is out of range`,
	`"Inputs": {"in": {"BackoffSeconds": 9, "MaxBackoffSeconds": 5}}`:  `Jobs.Inputs.in.BackoffSeconds: 9 is above MaxBackoffSeconds`,
	`"Inputs": {"in": {"Schedule": "5"}}`:                              `Jobs.Inputs.in.Schedule: want an interval`,
	`"Inputs": {"in": {"Schedule": "1d"}}`:                             `Jobs.Inputs.in.Schedule: want an interval`,
	`"Inputs": {"in": {"Schedule": "-5m"}}`:                            `Jobs.Inputs.in.Schedule: want an interval of at least`,
	`"Inputs": {"in": {"Schedule": "61 * * * *"}}`:                     `Jobs.Inputs.in.Schedule: `,
	`"Inputs": {"in": {"Schedule": "0 0 30 2 *"}}`:                     `Jobs.Inputs.in.Schedule: this cron line never comes due`,
	`"Inputs": {"in": {"Schedule": "CRON_TZ=Mars/Olympus 0 6 * * *"}}`: `Jobs.Inputs.in.Schedule: `,
	`"Inputs": {"in": {"StartTime": "2026-01-31T00:00:00"}}`:           `Jobs.Inputs.in.StartTime: want a time with its zone`,
	`"Inputs": {"in": {}, "IN": {}}`:                                   `Jobs.Inputs.IN: in is set twice`,
	`"Inputs": ["in"]`:                                                 `Jobs.Inputs: want an object`,
	`"Outputs": {"sink": {"Schedule": "1m"}}`:                          `Jobs.Outputs.sink.Schedule: unknown setting`,
	`"Outputs": {"sink": {"TimeoutSeconds": 0}}`:                       `Jobs.Outputs.sink.TimeoutSeconds: 0 is out of range`,
	`"Http": {"ConnectTimeout": 3}`:                                    `Jobs.Http.ConnectTimeout: unknown setting; did you mean "Http.ConnectTimeoutMs"?`,
	`"Http": {"RetryIntervalMs": -3}`:                                  `Jobs.Http.RetryIntervalMs: -3 is out of range`,
	`"TakeoverSeconds": 0.1`:                                           `Jobs.TakeoverSeconds: 0.1 is out of range`,
	`"Store": "a.db", "store": "b.db"`:                                 `Jobs.store: Store is set twice`,
	`"Store": "postgress://me:SECRET@db/jobs"`:                         `Jobs.Store: want the path of a file, or a URL`,
	`"Store": "postgres:/me:SECRET@db/jobs"`:                           `Jobs.Store: want the path of a file, or a URL`,
	`"Store": "host=db password=SECRET"`:                               `Jobs.Store: want the path of a file, or a URL`,
	`"Store": ":memory:"`:                                              `Jobs.Store: want the path of a file, or a URL`,
	`"Store": "postgres://me:SECRET/x@db/jobs"`:                        `Jobs.Store: not a valid URL`,
	`"Store": "postgres://me:123/SECRET@db/jobs"`:                      `Jobs.Store: not a valid URL`,
	`"Store": "postgres://me:a@SECRET@db/jobs"`:                        `Jobs.Store: not a valid URL`,
	`"Store": "postgres://me:123?SECRET@db/jobs"`:                      `Jobs.Store: not a valid URL`,
	`"Store": "${STORE_URL}"`:                                          `Jobs.Store: it holds a variable`,
	`"Store": "%APPDATA%\\jobs.db"`:                                    `Jobs.Store: it holds a variable`,
	`"Store": "C:\temp\new.db"`:                                        `Jobs.Store: it holds a control character`,
	`}, "Job": {`:                                                      `Job: unknown key; did you mean "Jobs"?`,
	`}, "Jobs.Http": {`:                                                `Jobs.Http: this setting belongs inside the object "Jobs"`,
	"\n,":                                                              `line 2, column 1: not valid JSON`,
}

func TestBadSettingFailsWithItsKey(t *testing.T) {
	for settings, want := range badSettings {
		_, err := jobs.ParseConfig([]byte(`{"Jobs": {` + settings + `}}`))
		expect.ErrorSays(t, err, want)
		expect.Equal(t, "leaks", strings.Contains(fmt.Sprint(err), "SECRET"), false)
	}
}

func TestSettingsOutsideTheirObjectAreNotIgnored(t *testing.T) {
	for file, want := range map[string]string{`{"store": "x.db", "Inputs": {}}`: "store, Inputs: ", `{"VForge": {"Jobs": {}}}`: "VForge.Jobs: "} {
		_, err := jobs.ParseConfig([]byte(file))
		expect.ErrorSays(t, err, want, `belong in an object "Jobs" at the top`)
		_, err = jobs.ParseConfig([]byte(`{"Jobs": {}, ` + file[1:]))
		expect.Equal(t, "error beside the object", err, nil)
	}
}

func TestConfigAsAFieldOfAnotherStructIsReadByTheSameRules(t *testing.T) {
	var own struct{ Jobs jobs.Config }
	expect.ErrorSays(t, json.Unmarshal([]byte(`{"Jobs": {"Inputs": {"in": {"MaxRetrys": 1}}}}`), &own), "Jobs.Inputs.in.MaxRetrys: unknown setting")
	expect.Equal(t, "error", json.Unmarshal([]byte(`{"Jobs": {"Inputs": {"IN": {"MaxRetries": 1}}}}`), &own), nil)
	written, err := json.Marshal(own)
	expect.Equal(t, "error", err, nil)
	again, err := jobs.ParseConfig(written)
	expect.Equal(t, "error", err, nil)
	expect.Equal(t, "retries", *again.Inputs["in"].MaxRetries, 1)
}

func FuzzAnyBytesGiveAConfigOrAnError(f *testing.F) {
	for settings := range badSettings {
		f.Add([]byte(`{"Jobs": {` + settings + `}}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		cfg, err := jobs.ParseConfig(data)
		if err != nil {
			expect.Equal(t, "config beside an error is zero", reflect.ValueOf(cfg).IsZero(), true)
		} else if cfg.Store.String() == "(hidden)" && cfg.Store != "(hidden)" {
			t.Errorf("the store %q was accepted", string(cfg.Store))
		}
	})
}

func TestEncodingLineEndsAndLetterCaseDoNotChangeTheConfig(t *testing.T) {
	const clean = "{\"BaseUrl\": \"https://logs.test\", \"Job\": \"theirs\",\n\"Jobs\": {\"Inputs\": {\"in\": {\"Retry\": false, \"MaxRetries\": 0, \"Schedule\": null}}}}"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	path := filepath.Join(t.TempDir(), "connector.json")
	want := jobs.Config{
		Store:  jobs.Store(filepath.Join(filepath.Dir(path), "connector.jobs.db")),
		Inputs: map[string]jobs.InputSettings{"in": {RetrySettings: jobs.RetrySettings{Retry: new(false), MaxRetries: new(0)}}},
	}
	for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16, strings.NewReplacer("Jobs", "JOBS", `"in"`, `"In"`, "MaxR", "maxr").Replace(clean)} {
		expect.Equal(t, "error", os.WriteFile(path, []byte(text), 0o600), nil)
		got, err := jobs.LoadConfig(path)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
		_, err = source.LoadConfig(path)
		expect.Equal(t, "error of the connection in the same file", err, nil)
	}
}

func TestBadDeclarationFailsBeforeTheStoreIsTouched(t *testing.T) {
	f := &fixture{TB: t, store: jobs.Store(filepath.Join(t.TempDir(), "jobs.db")), takeoverSeconds: 20}
	with := func(change func(*jobs.Input)) jobs.Input {
		in := countingInput()
		change(&in)
		return in
	}
	fails := func(settings string, in jobs.Input, outputs ...jobs.Output) error {
		_, err := f.tryOpen(settings, in, outputs...)
		return err
	}
	for want, err := range map[string]error{
		`Jobs.Inputs.inn: the connector declares none of this name; did you mean "in"?`: fails(`"Inputs": {"inn": {}}`, countingInput()),
		`Jobs.Outputs.splunk: the connector declares none of this name; it has [sink]`:  fails(`"Outputs": {"splunk": {}}`, countingInput()),
		`Jobs.Inputs.in.SplitSeconds: has no effect`:                                    fails(inputSettings(`"SplitSeconds": 60`), countingInput()),
		`Jobs.Inputs.in.Schedule: missing`:                                              fails(``, with(func(in *jobs.Input) { in.Settings.Schedule = "" })),
		`the code's input in: Concurrency: 0 is out of range`:                           fails(``, with(func(in *jobs.Input) { in.Settings.Concurrency = new(0) })),
		`input "../In": want a name`:                                                    fails(``, with(func(in *jobs.Input) { in.Name = "../In" })),
		`input in: there is no output "snk"; did you mean "sink"?`:                      fails(``, with(func(in *jobs.Input) { in.Outputs = []string{"snk"} })),
		`input in has no output`:                                                        fails(``, with(func(in *jobs.Input) { in.Outputs = []string{} })),
		`input in has no function`:                                                      fails(``, jobs.NewInput[int]("in", onlyOnce, nil)),
		`the type []uint8 would be sent as base64`:                                      fails(``, jobs.NewInput("in", onlyOnce, func(context.Context, jobs.Emit[[]byte]) error { return nil })),
		`would be sent as {}`:                                                           fails(``, jobs.NewInput("in", onlyOnce, func(context.Context, jobs.Emit[*struct{ id int }]) error { return nil })),
		`output sink is declared twice`:                                                 fails(``, countingInput(), f.sink(), f.sink()),
		`output mute has no Send function`:                                              fails(``, countingInput(), jobs.Output{Name: "mute"}),
	} {
		expect.ErrorSays(t, err, want)
	}
	_, err := os.Stat(string(f.store))
	expect.Equal(t, "the store is missing", errors.Is(err, os.ErrNotExist), true)
}

func TestConfigurationOverridesTheCodeAndTheCodeOverridesTheDefaults(t *testing.T) {
	f := newFixture(t)
	in := countingInput()
	in.Settings.MaxRetries, in.Settings.BackoffSeconds, in.Settings.Retry = new(7), new(50.0), new(false)
	n := f.open(inputSettings(`"Retry": true, "MaxBackoffSeconds": 20, "Schedule": "5m"`), in)
	all, err := n.Settings(t.Context())
	expect.NoError(f, err)
	s, h := all.Inputs["in"].Current, all.HTTP.Current
	expect.Equal(t, "retries", fmt.Sprint(*s.Retry, *s.MaxRetries, *s.BackoffSeconds, *s.MaxBackoffSeconds), "true 7 20 20")
	expect.Equal(t, "HTTP", fmt.Sprint(*h.ConnectTimeoutMs, *h.MaxRetries, *h.RetryIntervalMs), "10000 3 3000")
	expect.Equal(t, "schedule", n.in().Schedule, "5m")
}

func TestStorePasswordIsNeverShown(t *testing.T) {
	for url, want := range map[jobs.Store]string{
		"postgres://me:SECRET@127.0.0.1:1,127.0.0.1:2/jobs":                      "failed to connect",
		"PostgreSQL://127.0.0.1:1/jobs?password=SECRET":                          "failed to connect",
		"postgres://me:SECRET@127.0.0.1:1/jobs?sslmode=wrong&sslpassword=SECRET": "sslmode is invalid",
		"postgres://me:SECRET%zz@127.0.0.1:1/jobs":                               "not a valid URL",
	} {
		cfg := jobs.Config{Store: url}
		var shown strings.Builder
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "config", cfg, "store", url)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		_, err := jobs.Open(ctx, cfg, jobs.Connector{Name: "test", Outputs: []jobs.Output{(&fixture{}).sink()}})
		cancel()
		expect.ErrorSays(t, err, "Jobs.Store: ", want)
		fmt.Fprintf(&shown, "%v %+v %#v %s %q %v", cfg, cfg, cfg, url, url, err)
		if strings.Contains(shown.String(), "SECRET") {
			t.Errorf("shown: %s", &shown)
		}
	}
}

func TestInputDefaultsComeBetweenAnInputsOwnSettingsAndTheCode(t *testing.T) {
	f := newFixture(t)
	in := countingInput()
	in.Settings.MaxRetries, in.Settings.BackoffSeconds = new(1), new(1.0)
	const defaults = `"InputDefaults": {"Schedule": "7h", "MaxRetries": 2, "MaxBackoffSeconds": 20, "StartTime": "2026-01-01T00:00:00Z"}, `
	n := f.open(defaults+inputSettings(`"MaxBackoffSeconds": 30`), in)
	settings, err := n.Settings(t.Context())
	expect.NoError(f, err)
	got := settings.Inputs["in"].Current
	expect.Equal(t, "settings", fmt.Sprintln(n.in().Schedule, n.in().Checkpoint, *got.BackoffSeconds, *got.MaxRetries, *got.MaxBackoffSeconds), "7h 0 1 2 30\n")
	_, err = jobs.ParseConfig([]byte(`{"Jobs": {"InputDefaults": {"GroupSize": 0}}}`))
	expect.ErrorSays(t, err, "Jobs.InputDefaults.GroupSize")
}
