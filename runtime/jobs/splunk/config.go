package splunk

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/source"
)

// Config says where events go. Every field except Time can be read from JSON. It does not hold the
// token, so it can be printed and logged.
type Config struct {
	// Connection has the collector's address, such as "https://splunk.plant.example:8088".
	Connection source.Config
	// Index, Source, Sourcetype and Host are sent with every event. If one is empty, the token's default
	// applies.
	Index, Source, Sourcetype, Host string
	// MaxRequestBytes is the largest body that the collector takes. A batch that needs
	// more goes in several requests. The default is 1,000,000.
	MaxRequestBytes *int `range:"1000,1000000000"`
	// AckTimeoutSeconds is how long a batch may go unacknowledged before its attempt
	// fails. The default is 300.
	AckTimeoutSeconds *float64 `range:"0.001,86400"`
	// Time returns when a record happened; see [TimeOf]. If it is nil or returns the zero time, Splunk
	// chooses the time. If it returns an error, the batch is given up.
	Time func(record json.RawMessage) (time.Time, error) `json:"-"`
}

// TimeOf returns a [Config.Time] for records of the type T.
func TimeOf[T any](when func(T) time.Time) func(json.RawMessage) (time.Time, error) {
	return func(line json.RawMessage) (time.Time, error) {
		var record T
		if err := json.Unmarshal(line, &record); err != nil {
			return time.Time{}, err
		}
		return when(record), nil
	}
}

func (c Config) check() error {
	var errs []error
	settingsfile.CheckRanges(c, func(key, problem string) { errs = append(errs, fmt.Errorf("%s: %s", key, problem)) })
	// Splunk shows the full endpoint URL, but with that as the base every request would get a 404.
	if u, err := url.Parse(c.Connection.BaseURL); err == nil && strings.Contains(u.Path, "/services/collector") {
		errs = append(errs, errors.New(`BaseUrl: leave out "/services/collector" and what follows it`))
	}
	return errors.Join(errs...)
}

func (c Config) withDefaults() Config {
	c.MaxRequestBytes = new(*cmp.Or(c.MaxRequestBytes, new(1_000_000)))
	c.AckTimeoutSeconds = new(*cmp.Or(c.AckTimeoutSeconds, new(300.0)))
	return c
}

func (c Config) ackTimeout() time.Duration {
	return time.Duration(*c.AckTimeoutSeconds * float64(time.Second))
}

// checkToken never quotes the token.
func checkToken(token string) error {
	switch {
	case token == "":
		return errors.New("the token is empty")
	case strings.HasPrefix(token, "Splunk "):
		return errors.New(`the token starts with "Splunk "; give it without that word`)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the token holds a space, a line break or a character outside ASCII")
	}
	return nil
}
