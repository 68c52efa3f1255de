package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sturdy/sturdy/"

// mayImport lists, for each package of the product, the others that it may import. A name
// without a slash is a sibling. A package under runtime that is not listed may import any
// package of the runtime.
var mayImport = map[string]string{
	"cmd/sturdy": "generator runtime/source",
	"generator":  "generator/* templates runtime/resilience runtime/source runtime/wire",
	"templates":  "",

	"generator/internal/diag":      "",
	"generator/internal/tree":      "diag",
	"generator/internal/config":    "diag tree",
	"generator/internal/overlay":   "diag tree",
	"generator/internal/csdl":      "diag tree",
	"generator/internal/spec":      "diag tree config overlay csdl",
	"generator/internal/model":     "",
	"generator/internal/extension": "diag tree model runtime/resilience",
	"generator/internal/pagerule":  "diag tree model extension",
	"generator/internal/lower":     "diag tree spec model extension pagerule",
	"generator/internal/naming":    "diag tree model output",
	"generator/internal/emit":      "model naming output",
	"generator/internal/relax":     "diag tree model",
	"generator/internal/probe":     "model naming relax emit runtime/*",
	"generator/internal/starter":   "model naming output probe templates",
	"generator/internal/changes":   "naming",
	"generator/internal/output":    "",
	"generator/internal/evolution": "",

	"runtime/internal/settingsfile":         "",
	"runtime/internal/cluster":              "",
	"runtime/internal/record":               "",
	"runtime/resilience":                    "runtime/resilience/* runtime/internal/cluster runtime/internal/record runtime/internal/settingsfile runtime/internal/wait",
	"runtime/resilience/internal/admission": "clock runtime/internal/cluster",
	"runtime/wire":                          "runtime/wire/*",
	"runtime/internal/edm":                  "",
	"runtime/odata":                         "wire runtime/internal/edm",
	"runtime/wire/internal/codec":           "schema jsonscan timetext layout keysort unionrule runtime/internal/edm",
	"runtime/wire/internal/httpenc":         "codec schema jsonscan timetext layout unionrule httpformat runtime/internal/edm",
	"runtime/wire/internal/httpdec":         "codec schema jsonscan timetext unionrule httpformat",
	"runtime/paging":                        "wire",
	"runtime/jobs":                          "source paging resilience runtime/jobs/internal/* runtime/internal/settingsfile runtime/internal/wait",
	"runtime/jobs/internal/store":           "",
	"runtime/jobs/internal/groups":          "store",
	"runtime/jobs/internal/fingerprint":     "",
	"runtime/jobs/internal/sharing":         "store runtime/internal/cluster",
	"runtime/jobs/internal/space":           "store",
	"runtime/jobs/internal/schedule":        "",
	"runtime/jobs/internal/usercall":        "",
	"runtime/jobs/internal/callerror":       "runtime/source",
	"runtime/jobs/internal/records":         "",
	"runtime/jobs/splunk":                   "runtime/* generated/splunkhec",
	"runtime/connector/internal/osservice":  "",
}

// shared lists the packages that any other may import.
const shared = "internal/spelling internal/mediatype internal/har internal/redact"

// onlyFor lists the libraries that only some packages may import.
var onlyFor = map[string]string{
	"unsafe":                                "runtime/wire/internal/codec runtime/wire/internal/jsonscan runtime/wire/internal/layout",
	"database/sql":                          "runtime/jobs runtime/jobs/internal/store",
	"github.com/getkin/kin-openapi":         "generator/internal/spec generator/internal/lower",
	"github.com/dave/jennifer":              "generator/internal/emit",
	"github.com/hashicorp/go-retryablehttp": "runtime/resilience",
	"github.com/sony/gobreaker":             "runtime/resilience/internal/admission",
	"github.com/spf13/cobra":                "cmd/sturdy",
	"github.com/riverqueue":                 "runtime/jobs runtime/jobs/internal/store",
	"modernc.org":                           "runtime/jobs/internal/store",
	"github.com/kardianos/service":          "runtime/connector/internal/osservice",
	"github.com/jackc":                      "runtime/jobs/internal/store",
	"go.opentelemetry.io":                   "runtime/sourceotel runtime/connector runtime/connector/internal/metrics",
}

// list returns a field of go list for each package that the patterns match.
func list(t *testing.T, field string, patterns ...string) map[string][]string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list", "-f", `{{.ImportPath}} {{join .` + field + ` " "}}`}, patterns...)...)
	cmd.Dir = "../.."
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return packages
}

func allows(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix)
	})
}

func TestImportsPointOneWay(t *testing.T) {
	for name, imports := range list(t, "Imports", "./cmd/...", "./generator/...", "./runtime/...", "./templates") {
		allowed, listed := mayImport[name]
		if !listed && strings.HasPrefix(name, "runtime/") {
			allowed = "runtime/*"
		} else if !listed {
			t.Errorf("%s is new; say in mayImport what it may import", name)
		}
		for _, path := range imports {
			if own, ok := strings.CutPrefix(path, module); ok && !allows(allowed+" "+shared, own) &&
				!allows(allowed, strings.TrimPrefix(own, name[:strings.LastIndex(name, "/")+1])) {
				t.Errorf("%s imports %s", name, own)
			}
			for library, users := range onlyFor {
				if strings.HasPrefix(path, library) && !allows(users, name) {
					t.Errorf("%s imports %s, which is only for %s", name, path, users)
				}
			}
		}
	}
}

func TestGeneratedClientLinksOnlyTheRuntime(t *testing.T) {
	unwanted := []string{
		module + "generator", module + "templates", module + "runtime/sourcetest", module + "runtime/jobs", "testing",
		"github.com/getkin", "github.com/dave", "github.com/riverqueue", "database/sql", "go.opentelemetry.io", "github.com/jcmturner",
		"modernc.org", "github.com/jackc", "github.com/netresearch",
	}
	// "go get -tool" records the modules that the command needs, and no others.
	command := list(t, "Deps", "./cmd/sturdy")["cmd/sturdy"]
	clients := list(t, "Deps", "./generated/...")
	if len(clients["generated/abbkm"]) == 0 {
		t.Fatal("no client was looked at")
	}
	for name, linked := range clients {
		for _, path := range linked {
			if slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
				t.Errorf("%s links %s", name, path)
			}
			if !slices.Contains(command, path) && !strings.HasPrefix(path, module) {
				t.Errorf("%s links %s, which the command does not", name, path)
			}
		}
	}
}
