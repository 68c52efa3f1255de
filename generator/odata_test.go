package generator

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/typecheck"
)

func sampleMetadata(t testing.TB, version string) string {
	data, err := os.ReadFile("../golden/odata-metadata-" + version + "/metadata.xml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// generateMetadata returns the client for a document, or nil, and the diagnostics as text.
func generateMetadata(t *testing.T, document string, cfg Config) (*Result, string) {
	t.Helper()
	dir := t.TempDir()
	if cfg.Spec, cfg.Package = filepath.Join(dir, "metadata.xml"), "api"; cfg.Out == "" {
		cfg.Out = t.TempDir()
	}
	if err := os.WriteFile(cfg.Spec, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	result, diagnostics := Generate(cfg)
	var text strings.Builder
	for _, d := range Ungrouped(diagnostics) {
		fmt.Fprintln(&text, strings.ReplaceAll(d.Error(), dir+string(filepath.Separator), ""))
	}
	return result, text.String()
}

func edmx(version, schema string) string {
	return `<Edmx Version="` + version + `"><DataServices><Schema Namespace="n">` + schema + `</Schema></DataServices></Edmx>`
}

func TestBadMetadataGetsAnErrorThatNamesTheCause(t *testing.T) {
	const container = `<EntityContainer Name="c"/>`
	var chain strings.Builder
	for i := range 200 {
		fmt.Fprintf(&chain, `<EntityType Name="T%d" BaseType="n.T%d"/>`, i+1, i)
	}
	for document, want := range map[string]string{
		`<!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]><Edmx>&b;</Edmx>`: "1:1: error: a DOCTYPE is not allowed",
		edmx("4.0", "&b;"):                                                                            "broken XML: invalid character entity &b;",
		edmx("4.0", strings.Repeat("<a>", 600)):                                                       "nested more than 500 deep",
		edmx("4.0", strings.Repeat("<a/>", 2_000_001)):                                                "more than 2000000 elements",
		"<Edmx Version=\"4.0\">\n  <DataServices>":                                                    "2:17: error: broken XML: the file ends too early",
		edmx("4.0", container) + "<Edmx/>":                                                            "a second root element",
		edmx("5.0", container):                                                                        `the Version "5.0"`,
		edmx("4.0", `<Term Name="Label"/>`):                                                           "no EntityContainer",
		edmx("4.0", `<EntityType Name="A" BaseType="n.A"/>`+container):                                "n.A is derived from itself",
		edmx("4.0", `<EntityType Name="T0"/>`+chain.String()+container):                               "more than 100 types",
		edmx("1.0", `<EntityContainer><FunctionImport Name="f" HttpMethod="A B"/></EntityContainer>`): `the HttpMethod "A B"`,
		`<app:service xmlns:app="http://www.w3.org/2007/app"/>`:                                       "followed by /$metadata",
		`{"$Version":"4.0"}`:                                                                          "followed by /$metadata",
		`{"d":{"EntitySets":["Orders"]}}`:                                                             "followed by /$metadata",
		`<error><code>401</code></error>`:                                                             "the error with which a service refused",
		"<!DOCTYPE html>\n<html><p>Log on<br></html>":                                                 "if it is a login page",
		edmx("4.0", "<a b=\"\xe4\"/>"):                                                                "save the file as UTF-8",
	} {
		if result, got := generateMetadata(t, document, Config{}); result != nil || !strings.Contains(got, want) {
			t.Errorf("%.80s: got %.300q, want %q", document, got, want)
		}
	}
}

func TestMetadataAsPeopleSaveItGivesTheSameClient(t *testing.T) {
	clean := sampleMetadata(t, "v2")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(clean, "utf-8", "utf-16", 1))
	want, _ := generateMetadata(t, clean, Config{})
	for name, document := range map[string]string{
		"UTF-16": utf16, "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), "blank first line": "\n" + clean,
		"one line": strings.ReplaceAll(clean, "\n", " "), "other prefixes": strings.NewReplacer("sap:", "s:", "xmlns:sap", "xmlns:s").Replace(clean),
	} {
		got, diagnostics := generateMetadata(t, document, Config{})
		if got == nil || !bytes.Equal(got.Lock.Bytes(), want.Lock.Bytes()) {
			t.Errorf("%s gives another client: %s", name, diagnostics)
		}
	}
}

func TestReferencedDocumentIsFetchedOnlyIfAllowedAndNeeded(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fetches.Add(1)
		http.ServeFile(w, req, "../golden/odata-metadata-v4/units.xml")
	}))
	defer server.Close()
	document := strings.NewReplacer(`"units.xml`, `"`+server.URL+"/units.xml", "https://source.test", server.URL).Replace(sampleMetadata(t, "v4"))

	result, diagnostics := generateMetadata(t, document, Config{})
	if result == nil || fetches.Load() != 0 || !strings.Contains(diagnostics, "metadata.xml:7:3: warning: cannot read the document with the types of units: it is remote") {
		t.Errorf("after %d fetches: %s", fetches.Load(), diagnostics)
	}
	result, diagnostics = generateMetadata(t, document, Config{AllowRemoteRefs: true})
	if diagnostics != "" || fetches.Load() != 1 || !bytes.Contains(result.Lock.Bytes(), []byte("Quantity.Amount")) {
		t.Errorf("after %d fetches: %s", fetches.Load(), diagnostics)
	}
	outside, _ := filepath.Abs("../golden/odata-metadata-v4/units.xml")
	_, diagnostics = generateMetadata(t, strings.Replace(document, server.URL+"/units.xml", filepath.ToSlash(outside), 1), Config{})
	if !strings.Contains(diagnostics, "is outside the spec's module") {
		t.Error(diagnostics)
	}
}

func TestChangesToMetadataAreReported(t *testing.T) {
	for _, c := range []struct{ version, old, changed, breaks string }{
		{"v4", "plant.v1", "plant.v2", "Machine.State"},
		{"v2", `Name="Counter"`, `Name="Cycles"`, "Order.Counter"},
		{"v2", `Precision="0" sap:display-format="Date"`, "", "Order.DueOn"},
		{"v2", `sap:searchable="true"`, `sap:searchable="true" sap:deletable="false"`, "Client.DeleteOrders"},
		{"v2", `<Property Name="Load"`, `<Property Name="Added" Type="Edm.Guid"/><Property Name="Load"`, ""},
		{"v2", "ZPLANT_SRV", "ZPLANT_SRV_0002", ""},
	} {
		clean, cfg := sampleMetadata(t, c.version), Config{Out: t.TempDir()}
		before, _ := generateMetadata(t, clean, cfg)
		if err := before.Plan.Apply(); err != nil {
			t.Fatal(err)
		}
		after, _ := generateMetadata(t, strings.ReplaceAll(clean, c.old, c.changed), cfg)
		var broken []string
		for _, change := range after.Changes {
			if change.Breaking {
				broken = append(broken, change.Symbol)
			}
		}
		if found := slices.ContainsFunc(broken, func(s string) bool { return strings.HasSuffix(s, c.breaks) }); found != (c.breaks != "") {
			t.Errorf("%s to %s breaks %q, want %q", c.old, c.changed, broken, c.breaks)
		}
	}
}

var (
	xmlAttribute = regexp.MustCompile(`(\w+)="([^"]*)"`)
	oneLine      = regexp.MustCompile(`(?m)^ *<.*/>$`)
)

// mutateMetadata renames something everywhere, gives an attribute another's value, or drops or repeats an element.
func mutateMetadata(document string, random *rand.Rand) string {
	attributes := xmlAttribute.FindAllStringSubmatchIndex(document, -1)
	a, b := attributes[random.IntN(len(attributes))], attributes[random.IntN(len(attributes))]
	switch value := document[a[4]:a[5]]; random.IntN(4) {
	case 0:
		var text strings.Builder
		_ = xml.EscapeText(&text, []byte(awkwardTexts[random.IntN(len(awkwardTexts))]))
		return regexp.MustCompile(`\b`+regexp.QuoteMeta(value)+`\b([".)])`).ReplaceAllString(document, strings.ReplaceAll(text.String(), "$", "$$")+"$1")
	case 1:
		return document[:a[4]] + document[b[4]:b[5]] + document[a[5]:]
	}
	lines := oneLine.FindAllString(document, -1)
	line := lines[random.IntN(len(lines))]
	return strings.Replace(document, line, strings.Repeat(line+"\n", 2*random.IntN(2)), 1)
}

func FuzzAnyMetadataGivesAClientThatCompilesOrAnError(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed, "")
	}
	samples, imports := []string{sampleMetadata(f, "v2"), sampleMetadata(f, "v4")}, typecheck.Importer()
	f.Fuzz(func(t *testing.T, seed uint64, inserted string) {
		random, document := rand.New(rand.NewPCG(seed, 0)), samples[seed%2]
		for range 1 + random.IntN(12) {
			document = mutateMetadata(document, random)
		}
		at := random.IntN(len(document))
		document = document[:at] + inserted + document[at:]
		result, diagnostics := generateMetadata(t, document, Config{})
		if result == nil {
			// An error of a later stage would speak of a spec that the user has never seen.
			if !regexp.MustCompile(`error: .*(XML|Version|EntityContainer|derived from|HttpMethod|UTF-8|DOCTYPE|OpenAPI spec|YAML)`).MatchString(diagnostics) {
				t.Fatalf("%s\n%s", diagnostics, document)
			}
			return
		}
		typeCheck(t, result, imports)
		for _, op := range result.Client.Operations {
			if strings.ContainsAny(op.Path, "?# \n") || slices.Contains(strings.Split(op.Path, "/"), "..") {
				t.Errorf("a name has changed the meaning of the path %q", op.Path)
			}
		}
	})
}
