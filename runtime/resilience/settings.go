package resilience

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// Settings are the limits of one source. A nil field is unset and takes the value in its
// default tag; zero and false mean zero and false. The range tag gives the least and greatest value.
type Settings struct {
	// MaxConcurrentRequests caps the data requests in flight.
	MaxConcurrentRequests *int `json:",omitzero" default:"4" range:"1,100000"`
	// AdaptiveConcurrency lowers the limit below the cap while the source is overloaded.
	AdaptiveConcurrency *bool `json:",omitzero" default:"true"`
	// AdaptiveStartLimit is where the adaptive limit starts if the cap is higher.
	AdaptiveStartLimit *int `json:",omitzero" default:"32" range:"1,100000"`
	// AdaptiveMinLimit is how far the adaptive limit can fall.
	AdaptiveMinLimit *int `json:",omitzero" default:"1" range:"1,100000"`
	// QueueStallTimeoutMs is how long a call waits behind open streams or other nodes while no slot is released.
	QueueStallTimeoutMs *int `json:",omitzero" default:"600000" range:"1,2000000000"`
	// RequestsPerSecond limits the rate of all requests, with no burst. Zero means no limit.
	RequestsPerSecond *float64 `json:",omitzero" default:"0" range:"0,1000000000"`
	// MaxPauseMs caps a pause that the source asks for through Retry-After or quota headers.
	MaxPauseMs *int `json:",omitzero" default:"120000" range:"0,2000000000"`

	// MaxRetries is the number of attempts after the first.
	MaxRetries *int `json:",omitzero" default:"3" range:"0,1000000"`
	// BackoffBaseMs is the shortest delay before a retry.
	BackoffBaseMs *int `json:",omitzero" default:"200" range:"0,2000000000"`
	// BackoffMaxMs is the longest delay before a retry.
	BackoffMaxMs *int `json:",omitzero" default:"20000" range:"0,2000000000"`

	// CircuitBreakerEnabled stops all data requests for a while when too many fail.
	CircuitBreakerEnabled *bool `json:",omitzero" default:"true"`
	// CircuitBreakerWait makes calls wait for an open breaker instead of failing.
	CircuitBreakerWait *bool `json:",omitzero" default:"false"`
	// CircuitBreakerFailurePercent is the share of failed calls that opens the breaker.
	CircuitBreakerFailurePercent *int `json:",omitzero" default:"50" range:"1,100"`
	// CircuitBreakerWindow is the number of latest calls that the share is taken over.
	CircuitBreakerWindow *int `json:",omitzero" default:"20" range:"1,100000"`
	// CircuitBreakerMinCalls is the number of calls needed before that share is applied.
	CircuitBreakerMinCalls *int `json:",omitzero" default:"10" range:"1,100000"`
	// CircuitBreakerFailedAttempts is the number of failed attempts in a row that opens the breaker too.
	CircuitBreakerFailedAttempts *int `json:",omitzero" default:"20" range:"1,1000000"`
	// CircuitBreakerRestMs is how long the breaker stays open.
	CircuitBreakerRestMs *int `json:",omitzero" default:"30000" range:"1,2000000000"`
	// CircuitBreakerProbes is the number of attempts that must succeed to close it.
	CircuitBreakerProbes *int `json:",omitzero" default:"3" range:"1,100000"`

	// ConnectTimeoutMs bounds connecting, the TLS handshake included.
	ConnectTimeoutMs *int `json:",omitzero" default:"10000" range:"1,2000000000"`
	// HeaderTimeoutMs bounds the wait for a response's headers, and a stalled upload.
	HeaderTimeoutMs *int `json:",omitzero" default:"30000" range:"1,2000000000"`
	// BodyIdleTimeoutMs bounds silence in a body.
	BodyIdleTimeoutMs *int `json:",omitzero" default:"30000" range:"1,2000000000"`
	// ErrorBodyIdleTimeoutMs bounds silence in the body of a response that is not a success.
	ErrorBodyIdleTimeoutMs *int `json:",omitzero" default:"2000" range:"1,2000000000"`
	// AttemptTimeoutMs bounds a whole attempt, except for the body of a stream.
	AttemptTimeoutMs *int `json:",omitzero" default:"600000" range:"1,2000000000"`
	// HealthCheckTimeoutMs bounds a whole health check.
	HealthCheckTimeoutMs *int `json:",omitzero" default:"5000" range:"1,2000000000"`
	// IdleConnectionTimeoutMs is how long an unused connection is kept.
	IdleConnectionTimeoutMs *int `json:",omitzero" default:"90000" range:"1,2000000000"`

	// MaxResponseBytes caps a buffered body, after decompression.
	MaxResponseBytes *int `json:",omitzero" default:"536870912" range:"1,1000000000000"`
	// MaxErrorBodyBytes is how much is kept of the body of an error, after decompression.
	MaxErrorBodyBytes *int `json:",omitzero" default:"1048576" range:"1,1000000000000"`
	// MaxStreamItemBytes caps one line or event of a stream. Generated clients apply it.
	MaxStreamItemBytes *int `json:",omitzero" default:"16777216" range:"1,1000000000000"`
	// MaxJSONDepth caps the nesting of JSON. Generated clients apply it.
	MaxJSONDepth *int `json:"MaxJsonDepth,omitzero" default:"1000" range:"1,10000"`

	// OptionalFields names required fields that a generated client accepts as missing or null, such
	// as "Sample.Value". A * stands for any text.
	OptionalFields []string `json:",omitzero"`
	// KeepCookies makes a generated client send back the cookies that the source sets.
	KeepCookies *bool `json:",omitzero" default:"true"`
	// ReadAheadPages is the most pages that an iteration fetches before they are needed.
	ReadAheadPages *int `json:",omitzero" default:"16" range:"0,1000"`
	// RecheckPages lets an iteration read a numbered page again, to check that its items have not shifted.
	RecheckPages *bool `json:",omitzero" default:"true"`
	// MaxEmptyPages caps the consecutive pages that have no new items but say that more follow.
	MaxEmptyPages *int `json:",omitzero" default:"100" range:"1,1000000000"`
	// MaxRedirects caps the redirects that one call follows.
	MaxRedirects *int `json:",omitzero" default:"10" range:"0,100"`
	// AllowedOrigins are further origins, such as "https://files.example:8443",
	// that a redirect may lead to. Credentials are not sent there.
	AllowedOrigins []string `json:",omitzero"`

	// Proxy carries every request, to any host. If it is empty the environment chooses.
	Proxy ProxyURL `json:",omitzero"`

	// TLS says which server certificates are trusted.
	TLS TLSSettings `json:"Tls,omitzero"`
	// Record writes the traffic to a file.
	Record RecordSettings `json:",omitzero"`
}

// Defaults returns the value of every setting that is left unset.
func Defaults() Settings {
	s := settingsfile.Defaults[Settings]()
	s.TLS.Trust = TrustSystem
	return s
}

// Or returns s with each unset field taken from fallback. TLS and Record each count as one
// field, so a trust mode is never paired with another's file.
func (s Settings) Or(fallback Settings) Settings { return settingsfile.Or(s, fallback) }

// ParseSettings reads one flat JSON object of settings. Keys match in any letter case, and null
// means unset. An unknown key or an invalid value is an error that names the key.
func ParseSettings(data []byte) (Settings, error) {
	var s Settings
	err := settingsfile.Read(data, func(r *settingsfile.Reader, raw json.RawMessage) { r.Block(settingsfile.FieldsOf(&s), "", raw) })
	if err := errors.Join(err, s.Validate()); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// Validate reports every invalid value, each under its key.
func (s Settings) Validate() error {
	var errs []error
	settingsfile.CheckRanges(s, func(key, problem string) { errs = append(errs, errors.New(key+": "+problem)) })
	for _, name := range s.OptionalFields {
		if !fieldPattern().MatchString(name) {
			errs = append(errs, fmt.Errorf(`OptionalFields: %q is not a Go type and field, such as "Sample.Value" or "Sample.*"`, name))
		}
	}
	_, err := parseOrigins(s.AllowedOrigins)
	_, proxyErr := s.Proxy.parse()
	return errors.Join(append(errs, err, proxyErr, s.TLS.check(), s.Record.check(), s.checkPairs())...)
}

var fieldPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_*]+\.[\pL\pN_*]+$`) })

func (s Settings) checkPairs() error {
	return errors.Join(
		checkOrder("BackoffBaseMs", s.BackoffBaseMs, "BackoffMaxMs", s.BackoffMaxMs),
		checkOrder("CircuitBreakerMinCalls", s.CircuitBreakerMinCalls, "CircuitBreakerWindow", s.CircuitBreakerWindow),
		checkOrder("AdaptiveMinLimit", s.AdaptiveMinLimit, "AdaptiveStartLimit", s.AdaptiveStartLimit),
		checkOrder("AdaptiveMinLimit", s.AdaptiveMinLimit, "MaxConcurrentRequests", s.MaxConcurrentRequests),
	)
}

func checkOrder(lowKey string, low *int, highKey string, high *int) error {
	if low == nil || high == nil || *low <= *high {
		return nil
	}
	return fmt.Errorf("%s: %d is above %s, which is %d", lowKey, *low, highKey, *high)
}

// resolve fills in every unset field. A default is adjusted if it would contradict
// a value that is set.
func (s Settings) resolve() (Settings, error) {
	if err := s.Validate(); err != nil {
		return Settings{}, err
	}
	d := Defaults()
	fitDefaults(s.BackoffBaseMs, s.BackoffMaxMs, d.BackoffBaseMs, d.BackoffMaxMs)
	fitDefaults(s.CircuitBreakerMinCalls, s.CircuitBreakerWindow, d.CircuitBreakerMinCalls, d.CircuitBreakerWindow)
	fitDefaults(s.AdaptiveMinLimit, s.AdaptiveStartLimit, d.AdaptiveMinLimit, d.AdaptiveStartLimit)
	s = s.Or(d)
	return s, s.checkPairs()
}

func fitDefaults(low, high, defaultLow, defaultHigh *int) {
	if low != nil {
		*defaultHigh = max(*defaultHigh, *low)
	}
	if high != nil {
		*defaultLow = min(*defaultLow, *high)
	}
}
