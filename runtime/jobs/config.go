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
)

const blockKey = "Jobs"

// Config is the object "Jobs" of a connector's configuration. The zero Config is
// valid, and what it leaves unset takes the value in the code, then the default.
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
	// HTTP holds for the calls of all inputs.
	HTTP HTTPSettings `json:"Http"`
	// Inputs and Outputs are by name.
	Inputs  map[string]InputSettings
	Outputs map[string]OutputSettings
}

// ParseConfig reads the object "Jobs" out of a connector's configuration, whose other
// keys it leaves alone. Keys match in any letter case, and null is unset. A misspelt
// key or a value that cannot be honoured is an error that names the key.
func ParseConfig(data []byte) (Config, error) {
	return parse(data, func(r *settingsfile.Reader, fields *settingsfile.Fields, raw json.RawMessage) {
		var found bool
		var strays []string
		r.EachKey("", raw, func(key, path string, value json.RawMessage) {
			switch first, _, dotted := strings.Cut(key, "."); {
			case strings.EqualFold(key, blockKey):
				found = true
				r.Block(fields, path, value)
			case spelling.Closest(key, []string{blockKey}, 1) != "" && value[0] == '{':
				r.Fail(path, "unknown key; did you mean %q?", blockKey)
			case dotted && strings.EqualFold(first, blockKey):
				r.Fail(path, "this setting belongs inside the object %q", blockKey)
			case settingsfile.Match(key, fields.Keys) != "":
				strays = append(strays, path)
			case value[0] == '{':
				r.EachKey(path, value, func(key, path string, _ json.RawMessage) {
					if strings.EqualFold(key, blockKey) {
						strays = append(strays, path)
					}
				})
			}
		})
		if !found && strays != nil {
			r.Fail(strings.Join(strays, ", "), `the settings of jobs belong in an object %[1]q at the top of the file; if this is something else, add "%[1]s": {}`, blockKey)
		}
	})
}

// UnmarshalJSON reads the object "Jobs" itself by the rules of [ParseConfig], for a
// connector that holds a Config in a named field of its own configuration.
func (c *Config) UnmarshalJSON(data []byte) error {
	parsed, err := parse(data, func(r *settingsfile.Reader, fields *settingsfile.Fields, raw json.RawMessage) {
		r.Block(fields, blockKey, raw)
	})
	if err == nil && string(data) != "null" {
		*c = parsed
	}
	return err
}

func parse(data []byte, read func(*settingsfile.Reader, *settingsfile.Fields, json.RawMessage)) (Config, error) {
	var c Config
	err := settingsfile.Read(data, func(r *settingsfile.Reader, raw json.RawMessage) { read(r, settingsfile.FieldsOf(&c), raw) })
	if err := errors.Join(err, c.check()); err != nil {
		return Config{}, err
	}
	return c, nil
}

// LoadConfig is [ParseConfig] for a file. A SQLite store with a relative path is in the
// file's folder. The default for north.json is north.jobs.db, so that two configurations
// in one folder do not share their checkpoints.
func LoadConfig(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	c, err := ParseConfig(data)
	file := cmp.Or(string(c.Store), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))+storeSuffix)
	if err == nil && !c.Store.isPostgres() && !filepath.IsAbs(file) {
		file, err = filepath.Abs(filepath.Join(filepath.Dir(path), file))
		c.Store = Store(file)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c Config) check() error {
	top := problems{prefix: blockKey + "."}
	settingsfile.CheckRanges(c, top.add)
	if problem := c.Store.check(); problem != "" {
		top.add("Store", problem)
	}
	errs := []error{top.err(), c.HTTP.check(blockKey + ".Http.")}
	for _, name := range slices.Sorted(maps.Keys(c.Inputs)) {
		errs = append(errs, c.Inputs[name].check(inputsKey(name)+"."))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		errs = append(errs, c.Outputs[name].check(outputsKey(name)+"."))
	}
	return errors.Join(errs...)
}

func inputsKey(name string) string  { return blockKey + ".Inputs." + name }
func outputsKey(name string) string { return blockKey + ".Outputs." + name }

// LogValue logs only where the store is, without its password.
func (c Config) LogValue() slog.Value { return slog.GroupValue(slog.Any("store", c.Store)) }

// A SettingError says what is wrong with one setting. An error may join several.
type SettingError struct {
	// Key is the setting's path in the file. In an error of a Save method it is the name alone.
	Key     string
	Problem string
}

func (e *SettingError) Error() string { return e.Key + ": " + e.Problem }

// problems gathers what is wrong with the settings under one key.
type problems struct {
	prefix string
	errs   []error
}

func (p *problems) add(key, problem string) {
	p.errs = append(p.errs, &SettingError{p.prefix + key, problem})
}

func (p *problems) err() error { return errors.Join(p.errs...) }
