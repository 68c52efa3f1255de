package source_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

const documentedConfig = `{"BaseUrl":"https://km.plant.example/api","TimeZone":"Europe/Oslo","MaxConcurrentRequests":2,` +
	`"VForge":{"Http":{"MaxRetries":0,"Tls":{"Trust":"Any"}}}}`

func TestConfigReadsInEverySpelling(t *testing.T) {
	want := source.Config{BaseURL: "https://km.plant.example/api", TimeZone: "Europe/Oslo", Settings: resilience.Settings{
		MaxConcurrentRequests: new(2), MaxRetries: new(0), TLS: resilience.TLSSettings{Trust: "Any"},
	}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(documentedConfig + "\r\n")
	for name, text := range map[string]string{
		"documented":      documentedConfig,
		"byte-order mark": "\ufeff" + documentedConfig,
		"UTF-16":          utf16,
		"dotted, in another case, among the connector's keys": `{"Name":"km","DatabaseUrl":"x","Timeout":5,"VForge":{"Jobs":{}},
			"baseurl":"https://km.plant.example/api","timezone":"Europe/Oslo","MAXCONCURRENTREQUESTS":2,
			"vforge.http":{"maxRetries":0,"BackoffBaseMs":null,"tls.trust":"Any"}}`,
	} {
		if got, err := source.ParseConfig([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadConfigFailsWithItsKey(t *testing.T) {
	const base = `"BaseUrl":"https://a.test",`
	for text, want := range map[string]string{
		`"Name":"km"`:                                 `BaseUrl: missing`,
		`"BaseUrl":5`:                                 `BaseUrl: want a string`,
		`"BaseUrl":"km.plant.example/api"`:            `BaseUrl: want an http or https URL`,
		`"BaseUrl":"https://me:SECRET%@a.test"`:       `BaseUrl: want an http or https URL`,
		`"BaseUrl":"https://a.test:70000"`:            `BaseUrl: want a port`,
		`"BaseUrl":"https://a.test/#SECRET"`:          `BaseUrl: what follows "#"`,
		`"BaseUri":"https://a.test"`:                  `BaseUri: unknown key; did you mean "BaseUrl"?`,
		`"base_url":"https://a.test"`:                 `base_url: unknown key`,
		base + `"TimeZone":"CEST"`:                    `TimeZone: "CEST"`,
		base + `"TimeZone":"Local"`:                   `TimeZone: "Local"`,
		base + `"MaxConcurentRequest":2`:              `did you mean "MaxConcurrentRequests"?`,
		base + `"MaxConcurrentRequests":-2`:           `MaxConcurrentRequests: -2 is out of range`,
		base + `"VFroge":{}`:                          `did you mean "VForge"?`,
		base + `"VForge":{"Https":{}}`:                `VForge.Https: unknown key; did you mean "Http"?`,
		base + `"VForge:Http":{}`:                     `did you mean "VForge.Http"?`,
		base + `"VForge":{"Http":[]}`:                 `VForge.Http: want an object`,
		base + `"VForge":{"Http":{"Retries":1}}`:      `VForge.Http.Retries: unknown setting`,
		base + `"VForge.Http":{"MaxRetries":"three"}`: `VForge.Http.MaxRetries: want a whole number`,
		base + `"RequestsPerSecond":5`:                `RequestsPerSecond: this setting belongs inside`,
		base + `"VForge":{"Tls":{}}`:                  `VForge.Tls: this setting belongs inside`,
		base + `"VForge.Http.MaxRetries":1`:           `VForge.Http.MaxRetries: this setting belongs inside`,
	} {
		_, err := source.ParseConfig([]byte("{" + text + "}"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSettingInAWrongPlaceIsAnErrorThatNamesTheRightOne(t *testing.T) {
	const block, top = `"VForge.Http"`, "top level"
	for text, want := range map[string]string{
		`"Http":{"MaxRetries":9}`:                                `Http.MaxRetries: this setting belongs inside the object ` + block,
		`"http":{"maxretries":0}`:                                block,
		`"Htpp":{"MaxRetries":9}`:                                block,
		`"Http":{"MaxRetrys":9}`:                                 `as "MaxRetries"`,
		`"Http":{"ConnectTimeout":9}`:                            `as "ConnectTimeoutMs"`,
		`"Http":{"Port":8080,"RequestsPerSecond":1}`:             block,
		`"Http":{"Tls":{"Trust":"Any"}}`:                         `as "Tls.Trust"`,
		`"Http":{"Proxy":"http://me:SECRET@p.test"}`:             `as "Proxy"`,
		`"Http":{"MaxConcurrentRequests":1}`:                     block,
		`"Http":{"MaxRetries":9},"VForge.Http":{"MaxPauseMs":1}`: block,
		`"Http.MaxRetries":9`:                                    block,
		`"Http:MaxRetries":9`:                                    block,
		`"VForge__Http__MaxRetries":9`:                           block,
		`"VForge_Proxy":"None"`:                                  block,
		`"Vforge_Http":{"MaxRetries":9}`:                         block,
		`"max_retries":9`:                                        block,
		`"Tls":{"Trust":"Any"}`:                                  block,
		`"CircuitBreaker":{"Enabled":false}`:                     `as "CircuitBreakerEnabled"`,
		`"HttpClient":{"MaxRetries":9}`:                          block,
		`"HttpSettings":{"MaxRetries":9}`:                        block,
		`"Settings":{"VForge":{"Http":{"MaxRetries":9}}}`:        block,
		`"VForge":{"MaxRetries":9}`:                              block,
		`"VForge":{"Proxy":"None"}`:                              block,
		`"VForge":{"Http.MaxRetries":9}`:                         block,
		`"VForge":{"HttpClient":{"MaxRetries":9}}`:               block,
		`"VForge":{"VForge":{"Http":{"MaxRetries":9}}}`:          block,
		`"VForge":{"TimeZone":"UTC"}`:                            top,
		`"VForge.Http":{"TimeZone":"UTC"}`:                       top,
	} {
		_, err := source.ParseConfig([]byte(`{"BaseUrl":"https://a.test",` + text + "}"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestConnectorKeepsItsOwnKeys(t *testing.T) {
	for _, text := range []string{
		`"Http":{"Port":8080}`, `"Http":true`, `"Http":{"MaxRetries":null}`,
		`"Http":{"Port":8080,"AllowedOrigins":["*"],"HeaderTimeout":"5s","Tls":{"File":"server.pem"}}`,
		`"Jobs":{"Http":{"MaxRetries":3},"Inputs":{"logs":{"MaxRetries":8}}}`,
		`"VForge":{"Jobs":{"MaxRetries":3}}`, `"Database":{"MaxRetries":3,"Tls":{"Trust":"Any"}}`,
		`"Connection":{"BaseUrl":"https://b.test","VForge":{"Http":{"MaxRetries":3}}}`,
		`"Sources":[{"BaseUrl":"https://b.test","MaxConcurrentRequests":1}]`,
		`"Proxy":"http://p.test"`, `"Proxy":{"Host":"p.test"}`, `"HttpProxy":"p.test"`,
		`"Http":{"MaxRetries":9},"VForge":{"Http":{"MaxRetries":3}}`,
		strings.Repeat(`"Http":{`, 5000) + strings.Repeat("}", 5000),
	} {
		if _, err := source.ParseConfig([]byte(`{"BaseUrl":"https://a.test",` + text + "}")); err != nil {
			t.Errorf("%.100s: %v", text, err)
		}
	}
}

func TestConfigKeepsItsShapeInsideAnotherDocument(t *testing.T) {
	text := `{"Source":` + documentedConfig + `}`
	var connector struct{ Source source.Config }
	if err := json.Unmarshal([]byte(text), &connector); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(connector); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRelativeCertificateIsBesideTheConfigFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "connection.json")
	text := `{"BaseUrl":"https://a.test","VForge.Http":{"Tls":{"Trust":"File","File":"certs/ca.pem"}}}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err := source.LoadConfig(path); err != nil || c.TLS.File != filepath.Join(dir, "certs", "ca.pem") {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestConfigPrintsWithoutPasswordOrQuery(t *testing.T) {
	for _, url := range []string{"https://me:SECRET@a.test/api?key=SECRET", "https://SECRET@a.test", "me:SECRET@a.test", "https://me:12/SECRET@a.test"} {
		c := source.Config{BaseURL: url, Settings: resilience.Settings{Proxy: resilience.ProxyURL(url)}}
		var out bytes.Buffer
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%x"} {
			fmt.Fprintf(&out, verb+verb+verb+"\n", c, &c, struct{ Source source.Config }{c})
		}
		fmt.Fprintf(&out, "%v %+v %#v", c.Proxy, c.Settings, c.Settings)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("start", "value", c, "pointer", &c, "proxy", c.Proxy)
		slog.New(slog.NewTextHandler(&out, nil)).Info("start", "value", c, "pointer", &c)
		if text := out.String(); strings.Contains(text, "SECRET") || !strings.Contains(text, "BaseUrl") {
			t.Error(text)
		}
	}
}

func ExampleParseConfig() {
	cfg, err := source.ParseConfig([]byte(`{
		"BaseUrl": "https://reader:secret@km.plant.example/api",
		"Site": "a key of the connector's own",
		"VForge.Http": {"RequestsPerSecond": 5}
	}`))
	fmt.Println(cfg, err)
	// Output: {"BaseUrl":"https://km.plant.example/api","VForge":{"Http":{"RequestsPerSecond":5}}} <nil>
}

func TestOperationServersAreReadWrittenAndPrintedWithoutTheirQuery(t *testing.T) {
	const text = `{"BaseUrl":"https://a.test","OperationServers":{"https://upload.example":"https://b.test/in?key=secret"}}`
	cfg, err := source.ParseConfig([]byte(text))
	if written, _ := json.Marshal(cfg); err != nil || string(written) != text {
		t.Errorf("wrote %s, %v", written, err)
	}
	if printed := cfg.String(); printed != strings.Replace(text, "?key=secret", "", 1) {
		t.Errorf("printed %s", printed)
	}
	if _, err := source.ParseConfig([]byte(`{"BaseUrl":"https://a.test","OperationServers":["x"]}`)); err == nil || !strings.Contains(err.Error(), "OperationServers: want an object") {
		t.Errorf("a list gave %v", err)
	}
}

func FuzzConfigThatParsesSurvivesARoundTrip(f *testing.F) {
	f.Add([]byte(`{"BaseUrl":"http://x","VForge":{"Http":{"MaxRetries":1},"Jobs":[]},"vforge.http":null}`))
	f.Add([]byte(`{"baseurl":"http://x","Http":{"MaxRetrys":1},"MaxConcurrentRequests":2,"TimeZone":"UTC"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		cfg, err := source.ParseConfig(data)
		if err != nil {
			return
		}
		text, _ := json.Marshal(cfg)
		if again, err := source.ParseConfig(text); err != nil || !reflect.DeepEqual(again, cfg) {
			t.Errorf("%s does not read back: %v", text, err)
		}
	})
}
