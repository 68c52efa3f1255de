package spec

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// repeated writes the pattern n times, with THIS as a count from 0 and NEXT as one more.
func repeated(n int, pattern string) string {
	var b strings.Builder
	format := strings.NewReplacer("THIS", "%[1]d", "NEXT", "%[2]d").Replace(pattern)
	for i := range n {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

const nextSchema = "{$ref: '#/components/schemas/SNEXT'}"

func chainOf(n int, link string) string {
	return withSchemas(repeated(n, "STHIS: "+link+", ") + fmt.Sprintf("S%d: {}", n))
}

func TestAChainOfSchemasIsReadUpToItsLimit(t *testing.T) {
	for _, link := range []string{"%s", "{allOf: [%s]}", "{oneOf: [{}, %s]}", "{anyOf: [%s]}", "{items: %s}", "{additionalProperties: %s}", "{patternProperties: {a: %s}}"} {
		link = fmt.Sprintf(link, nextSchema)
		parsed(t, chainOf(maxChain, link)).accepted("")
		parsed(t, chainOf(maxChain+1, link)).rejected("more than 100 others")
		parsed(t, chainOf(1000, link)).rejected("more than 100 others")
	}
}

func TestCyclesAndChainsThroughPropertiesHaveNoLimit(t *testing.T) {
	parsed(t, chainOf(1000, "{properties: {next: "+nextSchema+"}}")).accepted("")
	parsed(t, withSchemas("U: {oneOf: ["+repeated(1000, nextSchema+",")+"]}, "+repeated(1000, "SNEXT: {allOf: [{$ref: U}]},"))).accepted("")
}

func TestALongChainOfOtherReferencesIsRejected(t *testing.T) {
	parsed(t, version30+"paths: {/a: {$ref: '#/x0'}}\n"+repeated(1000, "xTHIS: {$ref: '#/xNEXT'}\n")+"x1000: {}").rejected("more than 100 others")
	// Each of these pointers passes through the next, so resolving one resolves them all.
	parsed(t, referringTo("#/x0/k")+"\n"+repeated(1000, "xTHIS: {$ref: '#/xNEXT/k'}\n")+"x1000: {k: {k: {}}}").rejected("not found")
}

func TestSharedObjectsThatExpandPastTheLimitAreRejected(t *testing.T) {
	shared := "paths:\n" + repeated(3000, "  /pTHIS: {$ref: '#/x'}\n")
	for _, text := range []string{
		version30 + shared + "x: {get: {responses: {200: {headers: {" + repeated(1000, "hTHIS: {},") + "}}}}}",
		version30 + shared + "x: {get: {description: " + strings.Repeat("x", 100_000) + "}}",
		version30 + "paths: {/a: {parameters: [" + repeated(1000, "{name: pTHIS, in: query},") + "], additionalOperations: {" + repeated(1000, "MTHIS: {},") + "}}}",
		version2 + shared + "x: {get: {responses: {200: {schema: {}}}}}\nproduces: [" + repeated(1000, "a/bTHIS,") + "]",
	} {
		parsed(t, text).rejected("expand the spec to more than")
	}
}

func TestAnOverlongNameIsRejected(t *testing.T) {
	parsed(t, withSchemas("? "+strings.Repeat("x", maxNameBytes+1)+" : {}")).rejected("longer than 4096 bytes")
}

func TestALargeMappingKeepsEveryKey(t *testing.T) {
	const n = 3*maxMappingKeys + 1
	doc := parsed(t, withSchemas("A: {properties: {'<<': {}, "+repeated(n, "pTHIS: "+nextSchema+",")+"}}, "+repeated(n, "SNEXT: {title: tTHIS},"))+
		"\npaths: {"+repeated(n, "/pTHIS: {},")+"}").accepted("")
	equal(t, doc.Paths.Len(), n)
	equal(t, len(doc.schema("A").Properties), n+1)
	for i := range n {
		equal(t, doc.schema("A").Properties[fmt.Sprint("p", i)].Value.Title, fmt.Sprint("t", i))
	}
}

func TestTenTimesTheSpecTakesAboutTenTimesTheMemory(t *testing.T) {
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		parsed(t, text).accepted("")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for name, specOfSize := range map[string]func(n int) string{
		"schemas":    func(n int) string { return chainOf(n, "{properties: {next: "+nextSchema+"}}") },
		"variants":   func(n int) string { return withSchemas("A: {oneOf: [" + repeated(n, "{minimum: THIS},") + "]}") },
		"operations": func(n int) string { return version2 + "paths: {" + repeated(n, "/pTHIS: {get: {}},") + "}" },
		"parameters": func(n int) string {
			return version2 + "paths: {/a: {put: {}, parameters: [" + repeated(n, "{name: pTHIS, in: formData},") + "]}}"
		},
	} {
		if small, large := allocated(specOfSize(200)), allocated(specOfSize(2000)); large > 15*small {
			t.Errorf("%s: %d bytes, then %d", name, small, large)
		}
	}
}
