package connector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestMistakeInTheFileIsNamed(t *testing.T) {
	t.Setenv("NOT_A_NUMBER", `1, "Server": {}`)
	for _, c := range [][4]string{
		{`"Servr": {},`, "", "", `Servr: unknown key; did you mean "Server"?`},
		{`"outputs": {},`, "", "", "Outputs is set twice"},
		{`"Jobs": {"Inputs": {"tgs": {}}},`, "", "", `Jobs.Inputs.tgs: the connector declares none of this name; did you mean "tags"?`},
		{`"Jobs": {"Stor": "a"},`, "", "", "Jobs.Stor: unknown setting"},
		{`"Health": {"IntervalSeconds": 0},`, "", "", "Health.IntervalSeconds: 0 is out of range"},
		{`"Health": {"IntervalSeconds": ${NOT_A_NUMBER}},`, "", "", "line 1: ${NOT_A_NUMBER} is not a number"},
		{`"Log": {"Level": "loud", "Format": "xml"},`, "", "", "Log.Level: want debug"},
		{`"Server": {"ConsolePassword": "long enough to pass"},`, "", "", "Server.Address: want a host and a port"},
		{`"Server": {"Address": ":0", "ConsolePassword": "long enough to pass"},`, "", "", "it would cross the network unencrypted"},
		{`"Server": {"Address": "127.0.0.1:0", "ConsolePassword": "abc"},`, "", "", "Server.ConsolePassword: "},
		{`"Server": {"Address": "127.0.0.1:0", "Tls": {"CertFile": "a.pem"}},`, "", "", "set both CertFile and KeyFile"},
		{`"Server": {"Address": "127.0.0.1:0", "Tls": {"CertFile": "a.pem", "KeyFile": "a.pem"}},`, "", "", "Server.Tls: open "},
		{`"Server": {"Address": "127.0.0.1:99999"},`, "", "", "Server.Address: want a host and a port"},
		{"", `"km"`, `"kmm"`, `Sources.km: missing; did you mean "kmm"`},
		{"", `"km": {`, `"other": {"BaseUrl": "http://127.0.0.1:1"}, "km": {`, "Sources.other: the connector declares no source"},
		{"", `"BaseUrl"`, `"Password": "x", "BaseUrl"`, "Sources.km.Password: unknown key"},
		{"", `"BaseUrl"`, `"VForge": {"Other": 1}, "BaseUrl"`, "Sources.km.VForge.Other: unknown key"},
		{"", `"BaseUrl"`, `"MaxConcurrentRequests": 0, "BaseUrl"`, "Sources.km: MaxConcurrentRequests: 0 is out of range"},
		{"", `"User"`, `"Usr"`, `Settings.Usr: unknown setting; did you mean "User"?`},
		{"", `"User"`, `"user": "a", "User"`, "Settings.User: it is set twice"},
		{"", `"ada"`, `5`, "Settings.User: want a string"},
		{"", `"ada"`, `"${NEVER_SET}"`, "line 3: the environment variable NEVER_SET is not set"},
		{"", `"ada"`, `"${file:missing.txt}"`, "missing.txt"},
		{"", `"ada"`, `"a${b c"`, "line 3: want ${VARIABLE} or ${file:PATH}"},
		{"", `"ada"`, `ada`, "line 3, column 24: not valid JSON"},
		{"", `"jsonl"`, `"csv"`, `Outputs.files.Type: want "jsonl" or "splunk"`},
		{"", `"Folder"`, `"Foldr"`, "Outputs.files.Foldr: unknown setting"},
		{"", `"jsonl", "Folder": "out"`, `"splunk"`, "Outputs.files.Connection: BaseUrl: missing"},
		{"", `"files": {"Type": "jsonl", "Folder": "out"}`, ``, "Outputs: missing"},
	} {
		f := newFixture(t).configure(c[0], c[1], c[2])
		for _, command := range []string{"check", "run"} {
			f.want(command, 1, c[3])
		}
		expect.Equal(t, "requests", f.requests.String(), "")
	}
}

func TestValuesComeFromVariablesAndFilesAsText(t *testing.T) {
	const odd = "a\"b\\c\n${NEVER_SET}é"
	t.Setenv("PLANT_USER", odd)
	t.Setenv("INTERVAL", " 2.5 ")
	f := newFixture(t).configure(`"Health": {"IntervalSeconds": ${INTERVAL}},`, `"ada"`, `"$${x} $5 ${PLANT_USER}"`, password, "${file:secret.txt}")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(password + "\r\n")
	expect.NoError(t, err)
	f.write("secret.txt", utf16)
	var got settings
	f.declare = func(c *connector.Connector, s settings) error {
		got = s
		return declareTags(c, settings{"ada", s.Password})
	}
	f.want("check", 0)
	expect.Equal(t, "user", got.User, "${x} $5 "+odd)
	expect.Equal(t, "password", string(got.Password), password)
}

func TestFileAsWindowsSavesItIsRead(t *testing.T) {
	f := newFixture(t).configure(``, "{\n", "\uFEFF{\r\n", `"Sources": {"km"`, `"SOURCES": {"KM"`, `"User"`, `"user"`, `"jsonl"`, `"JSONL"`)
	f.want("check", 0, "credentials: accepted")
}

func TestNoSecretIsPrinted(t *testing.T) {
	t.Setenv("API_TOKEN", "from a variable")
	f := newFixture(t).configure(``, `"ada"`, `"${API_TOKEN} and ${file:secret.txt}"`)
	f.write("secret.txt", `from a "file"`)
	f.declare = func(c *connector.Connector, s settings) error {
		encoded, _ := json.Marshal(s)
		c.Logger().Error("careless", "settings", s, "user", s.User, "password", string(s.Password))
		return fmt.Errorf("%v %#v %s %q", s, s, encoded, string(s.Password))
	}
	out := f.want("run", 1, "careless", "[hidden]")
	expect.Equal(t, "printed in:\n"+out, strings.Contains(out, "from a"), false)
}

func TestSecretInAJobsErrorDoesNotReachTheStore(t *testing.T) {
	f := newFixture(t).configure(``)
	stored := make(chan string, 1)
	f.declare = func(c *connector.Connector, s settings) error {
		c.Input(jobs.NewInput("careless", "1h", func(context.Context, jobs.Emit[int]) error {
			return fmt.Errorf("%s was refused", string(s.Password))
		}))
		c.Go(func(ctx context.Context, node *jobs.Node) error {
			for ; ; time.Sleep(10 * time.Millisecond) {
				attempts, err := node.InputAttempts(ctx, "careless")
				if len(attempts) > 0 {
					stored <- attempts[0].Error
				}
				if err != nil || len(attempts) > 0 {
					return err
				}
			}
		})
		return declareTags(c, s)
	}
	f.start()
	expect.Eventually(t, "the job fails", func() bool { return len(stored) > 0 })
	expect.Equal(t, "the stored error", <-stored, "[hidden] was refused")
}

func TestWrongArgumentsShowTheUsage(t *testing.T) {
	f := newFixture(t).configure(``)
	f.want("", 2, "Usage: plant COMMAND", "check")
	f.want("run extra", 2, `unexpected argument "extra"`)
	f.want("run -json", 2, "-json")
	f.want("version", 0, "plant ", "sturdy ", "go1.")
}
