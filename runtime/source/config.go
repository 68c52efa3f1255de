package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Config is the connection to one source. In JSON it is part of a connector's
// own configuration, whose other keys it ignores:
//
//	{
//	  "BaseUrl": "https://km.plant.example/api",
//	  "MaxConcurrentRequests": 4,
//	  "VForge": {"Http": {"MaxRetries": 3, "Tls": {"Trust": "System"}}}
//	}
//
// It prints and logs without the userinfo and query of its URLs. Its JSON form includes them.
//
// Keep it in a named field. A struct that embeds it inherits its UnmarshalJSON, so none of
// the struct's own fields would be filled.
type Config struct {
	// BaseURL is where the source's paths start. It is required.
	BaseURL string
	// OperationServers is for a spec that puts some operations on another host. It maps such a
	// server's URL in the spec to its real address, which receives the client's credentials.
	OperationServers map[string]string
	// TimeZone is the IANA name of the zone of the source's clock. Times are sent in it,
	// and times received without a zone are read in it.
	TimeZone string
	resilience.Settings
}

// ParseConfig reads a connection from JSON. Keys match in any letter case, and
// null is unset. A misspelt key or an invalid value is an error
// that names the key. Tls.File is read when the source is opened.
func ParseConfig(data []byte) (Config, error) {
	var c Config
	err := settingsfile.Read(data, c.readFile)
	if err := errors.Join(err, c.Validate()); err != nil {
		return Config{}, err
	}
	_, urlErr := c.parseBaseURL()
	_, zoneErr := c.loadTimeZone()
	_, serversErr := c.parseOperationServers()
	if err := errors.Join(urlErr, zoneErr, serversErr); err != nil {
		return Config{}, err
	}
	return c, nil
}

// LoadConfig is [ParseConfig] for a file. A relative Tls.File or Record.File is resolved
// from the file's directory.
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

// RelativeTo resolves a relative Tls.File or Record.File from the directory of a configuration file.
func (c Config) RelativeTo(configFile string) (_ Config, err error) {
	for _, file := range []*string{&c.TLS.File, &c.Record.File} {
		if err == nil && *file != "" && !filepath.IsAbs(*file) {
			*file, err = filepath.Abs(filepath.Join(filepath.Dir(configFile), *file))
		}
	}
	return c, err
}

func (c Config) parseBaseURL() (*url.URL, error) { return parseAddress("BaseUrl", c.BaseURL) }

// parseAddress never quotes the URL in its error, as url.Parse would.
func parseAddress(key, address string) (*url.URL, error) {
	const example = `such as "https://km.plant.example/api"`
	if address == "" {
		return nil, errors.New(key + ": missing; set it to the address of the source, " + example)
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New(key + ": want an http or https URL, " + example)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New(key + ": want a port from 1 to 65535")
	}
	if u.Fragment != "" {
		return nil, errors.New(key + `: what follows "#" would not be sent; remove it, or write "#" as %23`)
	}
	return u, nil
}

// loadTimeZone returns nil if no zone is set.
func (c Config) loadTimeZone() (*time.Location, error) {
	if c.TimeZone == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(c.TimeZone)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf(`TimeZone: %q is not in this host's time zone database; use an IANA name such as "Europe/Oslo"`, c.TimeZone)
	}
	return zone, nil
}

// UnmarshalJSON is [ParseConfig]. Null leaves c as it is.
func (c *Config) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	parsed, err := ParseConfig(data)
	if err == nil {
		*c = parsed
	}
	return err
}

// MarshalJSON writes what [ParseConfig] reads, without the unset settings.
func (c Config) MarshalJSON() ([]byte, error) {
	type vendor struct {
		HTTP resilience.Settings `json:"Http"`
	}
	file := struct {
		BaseURL               string            `json:"BaseUrl"`
		TimeZone              string            `json:",omitzero"`
		OperationServers      map[string]string `json:",omitzero"`
		MaxConcurrentRequests *int              `json:",omitzero"`
		VForge                *vendor           `json:",omitzero"`
	}{c.BaseURL, c.TimeZone, c.OperationServers, c.MaxConcurrentRequests, nil}
	c.MaxConcurrentRequests = nil
	if !reflect.ValueOf(c.Settings).IsZero() {
		file.VForge = &vendor{c.Settings}
	}
	return json.Marshal(file)
}

// String returns the JSON form without the userinfo and query of its URLs.
func (c Config) String() string {
	c.BaseURL, c.OperationServers = printableAddress(c.BaseURL), maps.Clone(c.OperationServers)
	for server, address := range c.OperationServers {
		c.OperationServers[server] = printableAddress(address)
	}
	c.Proxy = resilience.ProxyURL(c.Proxy.String())
	text, err := c.MarshalJSON()
	if err != nil {
		return c.BaseURL
	}
	return string(text)
}

func printableAddress(address string) string {
	// A password with an unescaped "/" or "?" parses as a port and what follows it.
	if u, err := parseAddress("", address); err == nil && !strings.Contains(u.Path+u.RawQuery, "@") {
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	} else if address != "" {
		return "(hidden)"
	}
	return ""
}

// Format prints [Config.String] for every verb, %#v included.
func (c Config) Format(f fmt.State, verb rune) { redact.Format(f, verb, c.String()) }

// LogValue logs [Config.String].
func (c Config) LogValue() slog.Value { return slog.StringValue(c.String()) }
