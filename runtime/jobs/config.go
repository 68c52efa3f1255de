package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

const jobsKey = "Jobs"

// Config is the object "Jobs" of a connector's configuration. The zero Config is valid. A
// setting that it leaves unset takes its value from the code, or else has its default.
//
//	{"Jobs": {
//	  "Store": "logs.jobs.db",
//	  "Inputs": {"logs": {"Schedule": "5m", "MaxRetries": 8, "BackoffSeconds": 30}},
//	  "Outputs": {"splunk": {"BackoffSeconds": 60}}
//	}}
type Config struct {
	// Store is the path of a SQLite file, or a PostgreSQL URL. Unless [LoadConfig] has
	// chosen one, the default is the connector's name and ".jobs.db".
	Store Store
	// TakeoverSeconds is how long a node may be silent before its work goes to another.
	TakeoverSeconds *float64 `range:"1,3600"`
	// MaxStoreMB pauses the inputs while the store holds this many megabytes. There is no limit if it is nil.
	MaxStoreMB *int `range:"2,1000000000"`
	// HTTP applies to the calls of all inputs.
	HTTP HTTPSettings `json:"Http"`
	// InputDefaults applies to every input, where Inputs sets no value. An input ignores the
	// settings that are for another kind of checkpoint.
	InputDefaults InputSettings
	// Inputs and Outputs are keyed by name.
	Inputs  map[string]InputSettings
	Outputs map[string]OutputSettings
}

// ParseConfig reads the object "Jobs" from a connector's configuration, and ignores the other keys.
// Keys are case-insensitive, and null means unset. A misspelt key or an invalid value is an error
// that names the key.
func ParseConfig(data []byte) (Config, error) {
	return parseConfig(data, func(r *settingsfile.Reader, fields *settingsfile.Fields, raw json.RawMessage) {
		var found bool
		var misplaced []string
		r.EachKey("", raw, func(key, path string, value json.RawMessage) {
			switch first, _, dotted := strings.Cut(key, "."); {
			case strings.EqualFold(key, jobsKey):
				found = true
				r.Block(fields, path, value)
			case spelling.Closest(key, []string{jobsKey}, 1) != "" && value[0] == '{':
				r.Fail(path, "unknown key; did you mean %q?", jobsKey)
			case dotted && strings.EqualFold(first, jobsKey):
				r.Fail(path, "this setting belongs inside the object %q", jobsKey)
			case settingsfile.Match(key, fields.Keys) != "":
				misplaced = append(misplaced, path)
			case value[0] == '{':
				r.EachKey(path, value, func(key, path string, _ json.RawMessage) {
					if strings.EqualFold(key, jobsKey) {
						misplaced = append(misplaced, path)
					}
				})
			}
		})
		if !found && misplaced != nil {
			r.Fail(strings.Join(misplaced, ", "),
				`the settings of jobs belong in an object %[1]q at the top of the file; if this is something else, add "%[1]s": {}`, jobsKey)
		}
	})
}

// UnmarshalJSON reads the object "Jobs" itself by the rules of [ParseConfig], for a
// connector that holds a Config in a named field of its own configuration.
func (c *Config) UnmarshalJSON(data []byte) error {
	parsed, err := parseConfig(data, func(r *settingsfile.Reader, fields *settingsfile.Fields, raw json.RawMessage) {
		r.Block(fields, jobsKey, raw)
	})
	if err == nil && string(data) != "null" {
		*c = parsed
	}
	return err
}

func parseConfig(data []byte, read func(*settingsfile.Reader, *settingsfile.Fields, json.RawMessage)) (Config, error) {
	var c Config
	err := settingsfile.Read(data, func(r *settingsfile.Reader, raw json.RawMessage) { read(r, settingsfile.FieldsOf(&c), raw) })
	if err := errors.Join(err, c.check()); err != nil {
		return Config{}, err
	}
	return c, nil
}

// LoadConfig is [ParseConfig] for a file. The path of a SQLite store is relative to the file's
// directory. The default for north.json is north.jobs.db, so that two configurations in one
// directory do not share their checkpoints.
func LoadConfig(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	c, err := ParseConfig(data)
	if err == nil {
		c, err = c.RelativeTo(path)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// RelativeTo sets the path of a SQLite store as [LoadConfig] does for a configuration file.
func (c Config) RelativeTo(configFile string) (_ Config, err error) {
	file := cmp.Or(string(c.Store), strings.TrimSuffix(filepath.Base(configFile), filepath.Ext(configFile))+storeSuffix)
	if !c.Store.isPostgres() && !filepath.IsAbs(file) {
		file, err = filepath.Abs(filepath.Join(filepath.Dir(configFile), file))
		c.Store = Store(file)
	}
	return c, err
}

func (c Config) check() error {
	errs := []error{checkSettings(jobsKey+".", c), checkSettings(jobsKey+".Http.", c.HTTP), checkSettings(jobsKey+".InputDefaults.", c.InputDefaults)}
	for _, name := range slices.Sorted(maps.Keys(c.Inputs)) {
		errs = append(errs, checkSettings(inputKey(name)+".", c.Inputs[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		errs = append(errs, checkSettings(outputKey(name)+".", c.Outputs[name]))
	}
	return errors.Join(errs...)
}

func (c Config) validate(report func(key, problem string)) {
	if problem := store.CheckLocation(string(c.Store)); problem != "" {
		report("Store", problem)
	}
}

func inputKey(name string) string  { return jobsKey + ".Inputs." + name }
func outputKey(name string) string { return jobsKey + ".Outputs." + name }

// LogValue logs only where the store is, without its password.
func (c Config) LogValue() slog.Value { return slog.GroupValue(slog.Any("store", c.Store)) }

// A SettingError says what is wrong with one setting. One error may join several of them.
type SettingError struct {
	// Key is the setting's path in the file. In an error of a Save method it is the name alone.
	Key     string
	Problem string
}

func (e *SettingError) Error() string { return e.Key + ": " + e.Problem }
