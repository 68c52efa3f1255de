package resilience_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func TestBadSettingFailsWithItsKey(t *testing.T) {
	for text, want := range map[string]string{
		`"MaxRetrys":3`:                           `MaxRetrys: unknown setting; did you mean "MaxRetries"?`,
		`"max_retries":3`:                         `did you mean "MaxRetries"?`,
		`"ConnectTimeout":3`:                      `did you mean "ConnectTimeoutMs"?`,
		`"Colour":null`:                           `Colour: unknown setting`,
		`"Tls":{"Turst":"Any"}`:                   `Tls.Turst: unknown setting; did you mean "Tls.Trust"?`,
		`"MaxRetries":"3"`:                        `MaxRetries: want a whole number, not a string`,
		`"MaxRetries":1.5`:                        `MaxRetries: want a whole number`,
		`"MaxRetries":1e30`:                       `MaxRetries: want a whole number`,
		`"MaxRetries":-1`:                         `MaxRetries: -1 is out of range`,
		`"MaxRetries":1, "maxretries":2`:          `MaxRetries is set twice`,
		`"MaxConcurrentRequests":0`:               `MaxConcurrentRequests: 0 is out of range`,
		`"HeaderTimeoutMs":0`:                     `HeaderTimeoutMs: 0 is out of range`,
		`"RequestsPerSecond":-0.5`:                `RequestsPerSecond: -0.5 is out of range`,
		`"CircuitBreakerEnabled":0`:               `CircuitBreakerEnabled: want true or false`,
		`"CircuitBreakerFailurePercent":101`:      `CircuitBreakerFailurePercent: 101`,
		`"BackoffBaseMs":500, "BackoffMaxMs":100`: `BackoffBaseMs: 500 is above BackoffMaxMs`,
		`"AllowedOrigins":"https://a.test"`:       `AllowedOrigins: want a list of strings`,
		`"AllowedOrigins":["https://a.test/api"]`: `AllowedOrigins: entry 1`,
		`"AllowedOrigins":["https://*.a.test"]`:   `AllowedOrigins: entry 1`,
		`"Proxy":"proxy.test:3128"`:               `Proxy: want an http, https or socks5 URL`,
		`"Proxy":"http://proxy.test:0"`:           `Proxy: want a port`,
		`"Proxy":false`:                           `Proxy: want a string`,
		`"Tls":"Any"`:                             `Tls: want an object`,
		`"Tls":{"Trust":"None"}`:                  `Tls.Trust: "None"`,
		`"Tls":{"Trust":"File"}`:                  `Tls.File: missing`,
		`"Tls.File":"ca.pem"`:                     `Tls.File: has no effect`,
		"\n\"MaxRetries\":3,":                     `line 2, column 16: not valid JSON`,
		`"Tls.File":"C:\certs"`:                   `write a backslash as \\`,
	} {
		_, err := resilience.ParseSettings([]byte("{" + text + "}"))
		expect.ErrorSays(t, err, want)
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := resilience.ParseSettings([]byte(`{"MaxRetry":1, "MaxRedirects":-1, "AdaptiveConcurrency":"no"}`))
	expect.ErrorSays(t, err, "MaxRetry:", "MaxRedirects:", "AdaptiveConcurrency:")
}

func TestNewChecksSettingsWrittenInGo(t *testing.T) {
	_, err := resilience.New(resilience.Settings{MaxRetries: new(-1), RequestsPerSecond: new(math.NaN())})
	expect.ErrorSays(t, err, "MaxRetries", "RequestsPerSecond")
	_, err = resilience.New(resilience.Settings{AdaptiveMinLimit: new(5)})
	expect.ErrorSays(t, err, "AdaptiveMinLimit", "MaxConcurrentRequests")
}

func TestZeroAndFalseAreValuesAndNullIsNot(t *testing.T) {
	s := parse(t, `"maxretries":0, "ADAPTIVECONCURRENCY":false, "BackoffBaseMs":null, "Tls":null, "MaxPauseMs":6e4`).Or(resilience.Defaults())
	expect.Equal(t, "MaxRetries", *s.MaxRetries, 0)
	expect.Equal(t, "AdaptiveConcurrency", *s.AdaptiveConcurrency, false)
	expect.Equal(t, "BackoffBaseMs", *s.BackoffBaseMs, 200)
	expect.Equal(t, "MaxPauseMs", *s.MaxPauseMs, 60000)
	expect.Equal(t, "Tls.Trust", s.TLS.Trust, "System")
}

func TestOrTakesTLSAsAWhole(t *testing.T) {
	s := parse(t, `"Tls.Trust":"Any"`).Or(parse(t, `"Tls":{"Trust":"File", "File":"ca.pem"}`))
	expect.Equal(t, "TLS", s.TLS, resilience.TLSSettings{Trust: "Any"})
}

func TestDefaultGivesWayToAWrittenValue(t *testing.T) {
	for settings, delay := range map[string]time.Duration{`"BackoffMaxMs":50`: 50 * ms, `"BackoffBaseMs":60000`: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			expect.Equal(t, settings, newFake(t, settings, script(reply{status: 500})).get().Elapsed, delay)
		})
	}
}

func TestReferenceListsEverySettingWithItsDefault(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/reference/connection-settings.md")))
	var defaults map[string]json.RawMessage
	if err := json.Unmarshal(must(json.Marshal(resilience.Defaults())), &defaults); err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "settings with a default", len(defaults), reflect.TypeFor[resilience.Settings]().NumField()-4)
	delete(defaults, "Tls")
	for key, value := range defaults {
		if row := fmt.Sprintf("| `%s` | %s |", key, value); !strings.Contains(page, row) {
			t.Errorf("docs/reference/connection-settings.md has no row %s", row)
		}
	}
}

func FuzzSettingsThatParseSurviveARoundTrip(f *testing.F) {
	f.Add(must(json.Marshal(resilience.Defaults())))
	f.Add([]byte("\xef\xbb\xbf" + `{"tls.trust":"file","Tls":{"File":"a"},"AllowedOrigins":["http://a:1"],"MaxRetries":-0.0}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := resilience.ParseSettings(data)
		if err != nil {
			return
		}
		text := must(json.Marshal(s))
		if again, err := resilience.ParseSettings(text); err != nil || !reflect.DeepEqual(again, s) {
			t.Errorf("%s does not read back: %v", text, err)
		}
	})
}
