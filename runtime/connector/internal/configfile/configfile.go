// Package configfile reads the one configuration file of a connector. It fills in variables and secret
// files, refuses every key that nothing would read, and collects the values that must not be printed.
package configfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// A File is a connector's configuration. Names are in lower case, and paths are absolute.
type File struct {
	// Name is the path of the file itself.
	Name    string
	Sources map[string]source.Config
	Outputs []Output
	Jobs    jobs.Config
	Server  Server
	Health  Health
	Log     Log
	Secrets *Secrets
}

// Health says how sources are checked, and when the connector is not ready.
type Health struct {
	IntervalSeconds   *float64 `default:"3" range:"0.01,3600"`
	MaxOverdueSeconds *float64 `default:"900" range:"0.01,31536000"`
}

// Log says what is logged to standard error.
type Log struct {
	// Level is debug, info, warn or error, and Format is text or json.
	Level, Format string
}

var topLevelKeys = []string{"Sources", "Settings", "Outputs", "Jobs", "Server", "Health", "Log"}

// Load reads a file, and its object "Settings" into what settings points to. It adds the file's
// secrets to secrets, even if it fails. The error has a line for each mistake.
func Load(path string, settings any, secrets *Secrets) (*File, error) {
	name, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, Sources: map[string]source.Config{}, Secrets: secrets}
	if text, err = f.expand(text); err == nil {
		err = settingsfile.Read(text, func(r *settingsfile.Reader, raw json.RawMessage) { f.read(r, raw, settings) })
	}
	if err != nil {
		return nil, Prefix(path+": ", err)
	}
	return f, nil
}

// Path resolves a relative path from the file's directory. It leaves the empty path empty.
func (f *File) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Name), path)
}

// Prefix puts text before each line of an error.
func Prefix(text string, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(text + strings.ReplaceAll(err.Error(), "\n", "\n"+text))
}

// eachName visits the keys of an object in lower case, and refuses one that is repeated.
func eachName(r *settingsfile.Reader, path string, raw json.RawMessage, visit func(name, path string, value json.RawMessage)) {
	seen := map[string]bool{}
	r.EachKey(path, raw, func(key, path string, value json.RawMessage) {
		if name := strings.ToLower(key); seen[name] {
			r.Fail(path, "%s is set twice", key)
		} else {
			seen[name] = true
			visit(name, path, value)
		}
	})
}

func fail(r *settingsfile.Reader, prefix string, err error) {
	if err != nil {
		r.Fail("", "%v", Prefix(prefix, err))
	}
}

func (f *File) read(r *settingsfile.Reader, raw json.RawMessage, settings any) {
	eachName(r, "", raw, func(key, path string, value json.RawMessage) {
		switch settingsfile.Match(key, topLevelKeys) {
		case "Sources":
			eachName(r, path, value, func(name, path string, value json.RawMessage) { f.Sources[name] = f.readConnection(r, path, value) })
		case "Settings":
			fail(r, "", f.readSettings(path, value, settings))
		case "Outputs":
			eachName(r, path, value, func(name, path string, value json.RawMessage) { f.readOutput(r, name, path, value) })
		case "Jobs":
			fail(r, "", f.Jobs.UnmarshalJSON(value))
		case "Server":
			r.Block(settingsfile.FieldsOf(&f.Server), path, value)
		case "Health":
			r.Block(settingsfile.FieldsOf(&f.Health), path, value)
		case "Log":
			r.Block(settingsfile.FieldsOf(&f.Log), path, value)
		default:
			r.Fail(path, "unknown key%s", cmp.Or(spelling.Suggest(key, topLevelKeys), "; the keys are "+strings.Join(topLevelKeys, ", ")))
		}
	})
	var err error
	f.Jobs, err = f.Jobs.RelativeTo(f.Name)
	fail(r, "Jobs.Store: ", err)
	f.checkServer(r)
	settingsfile.CheckRanges(f.Health, func(key, problem string) { r.Fail("Health."+key, "%s", problem) })
	f.Health = settingsfile.Or(f.Health, settingsfile.Defaults[Health]())
	if _, err := f.Log.ParseLevel(); err != nil {
		r.Fail("Log.Level", "want debug, info, warn or error")
	}
	if f.Log.Format = strings.ToLower(cmp.Or(f.Log.Format, "text")); f.Log.Format != "text" && f.Log.Format != "json" {
		r.Fail("Log.Format", "want text or json")
	}
}

// ParseLevel returns the least level that is logged.
func (l Log) ParseLevel() (level slog.Level, err error) {
	err = level.UnmarshalText([]byte(cmp.Or(l.Level, "info")))
	return level, err
}

var connectionKeys = []string{"BaseUrl", "OperationServers", "TimeZone", "MaxConcurrentRequests", "VForge", "VForge.Http"}

// readConnection also refuses the keys that [source.ParseConfig] leaves to a connector's own use.
func (f *File) readConnection(r *settingsfile.Reader, path string, raw json.RawMessage) source.Config {
	cfg, err := source.ParseConfig(raw)
	if err == nil {
		cfg, err = cfg.RelativeTo(f.Name)
	}
	if fail(r, path+": ", err); err != nil {
		return cfg
	}
	r.EachKey(path, raw, func(key, path string, value json.RawMessage) {
		switch settingsfile.Match(key, connectionKeys) {
		case "":
			r.Fail(path, `unknown key; a connection has %s, and the connector's own settings go in "Settings"`, strings.Join(connectionKeys, ", "))
		case "VForge":
			r.EachKey(path, value, func(key, path string, _ json.RawMessage) {
				if !strings.EqualFold(key, "Http") {
					r.Fail(path, `unknown key; VForge has only "Http"`)
				}
			})
		}
	})
	return cfg
}
