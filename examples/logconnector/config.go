package logconnector

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
	"github.com/sturdy/sturdy/runtime/source"
)

// Config is the connector's configuration file, plus its secrets.
type Config struct {
	Source source.Config
	// Folder is the directory for the JSON Lines files.
	Folder string
	Splunk splunk.Config
	Jobs   jobs.Config

	User, Password, SplunkToken string `json:"-"`
}

// LoadConfig reads a file such as connector.json, and takes the secrets from the variables
// LOGS_USER, LOGS_PASSWORD and SPLUNK_TOKEN. A relative Folder or Store is beside the file.
func LoadConfig(path string) (Config, error) {
	cfg := Config{User: os.Getenv("LOGS_USER"), Password: os.Getenv("LOGS_PASSWORD"), SplunkToken: os.Getenv("SPLUNK_TOKEN")}
	// jobs.LoadConfig reads the Jobs block, and resolves a relative Store against the file's
	// directory.
	settings, err := jobs.LoadConfig(path)
	if err != nil {
		return Config{}, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	file := json.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	file.DisallowUnknownFields()
	if err := file.Decode(&cfg); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	if cfg.Jobs = settings; cfg.Folder != "" && !filepath.IsAbs(cfg.Folder) {
		cfg.Folder = filepath.Join(filepath.Dir(path), cfg.Folder)
	}
	return cfg, nil
}
