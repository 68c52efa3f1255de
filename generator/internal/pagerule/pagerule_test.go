package pagerule_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

type object = map[string]any

// schemaOf expands a sketch of a value. The words s, i, n and b are a string, an integer, a
// number and a boolean, each with an optional description, and rows is a list of records.
func schemaOf(n *tree.Node) object {
	switch {
	case n.Is(tree.List) && len(n.Items) > 1:
		var variants []any
		for _, item := range n.Items {
			variants = append(variants, schemaOf(item))
		}
		return object{"oneOf": variants}
	case n.Is(tree.List):
		return object{"type": "array", "items": schemaOf(n.Items[0])}
	case n.Is(tree.Map):
		properties := object{}
		for _, m := range n.Fields {
			properties[m.Key] = schemaOf(m.Value)
		}
		return object{"type": "object", "properties": properties}
	case n.Text == "rows":
		return object{"type": "array", "items": object{"$ref": "#/components/schemas/Row"}}
	}
	letter, doc, _ := strings.Cut(n.Text, " ")
	types := map[string]string{"s": "string", "i": "integer", "n": "number", "b": "boolean"}
	return object{"type": types[letter], "description": doc}
}

// specOf expands a sketch of one operation, with the keys call, id, doc, query, header, body,
// out and headers. Extensions are passed on.
func specOf(t *testing.T, sketch string) []byte {
	t.Helper()
	var report diag.List
	n := tree.Parse("sketch", []byte("sketch: {"+sketch+"}"), &report).Get("sketch")
	if report.Failed() {
		t.Fatal(report.Grouped())
	}
	headers, parameters := object{}, []any{}
	for _, m := range n.Get("headers").Entries() {
		headers[m.Key] = object{"schema": schemaOf(m.Value)}
	}
	for _, in := range []string{"query", "header"} {
		for _, m := range n.Get(in).Entries() {
			parameters = append(parameters, object{"name": m.Key, "in": in, "schema": schemaOf(m.Value)})
		}
	}
	content := func(n *tree.Node) object { return object{"application/json": object{"schema": schemaOf(n)}} }
	op := object{"summary": n.Get("doc").String(), "parameters": parameters, "responses": object{"200": object{"description": "", "headers": headers, "content": content(n.Get("out"))}}}
	if id := n.Get("id"); id != nil {
		op["operationId"] = id.Text
	}
	if body := n.Get("body"); body != nil {
		op["requestBody"] = object{"content": content(body)}
	}
	for _, m := range n.Fields {
		if strings.HasPrefix(m.Key, "x-") {
			op[m.Key] = json.RawMessage(m.Value.JSON())
		}
	}
	method, path := "GET", "/things"
	if call := n.Get("call"); call != nil {
		method, path, _ = strings.Cut(call.Text, " ")
	}
	row := object{"properties": object{"id": object{"type": "string"}, "timestamp": object{"type": "string"}}}
	text, err := json.Marshal(object{
		"openapi": "3.0.3", "info": object{"title": "T", "version": "1"},
		"paths": object{path: object{strings.ToLower(method): op}}, "components": object{"schemas": object{"Row": row}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// generate writes the client of a sketch into dir, where an earlier one may be.
func generate(t *testing.T, dir, sketch, operations string) *generator.Result {
	t.Helper()
	for name, text := range map[string][]byte{"api.json": specOf(t, sketch), "sturdy.yaml": []byte("spec: api.json\nout: api\n" + operations)} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	configs, diagnostics := generator.LoadConfig(filepath.Join(dir, "sturdy.yaml"))
	if configs == nil {
		t.Fatal(diagnostics)
	}
	result, diagnostics := generator.Generate(configs[0])
	if result == nil {
		t.Fatal(diagnostics)
	}
	if err := result.Plan.Apply(); err != nil {
		t.Fatal(err)
	}
	return result
}

func ruleOf(r *generator.Result) *model.Paging { return r.Client.Operations[0].Paging }

func wantRule(t *testing.T, r *generator.Result, want string) {
	t.Helper()
	got := "{}"
	if p := ruleOf(r); p != nil {
		got = p.Text.String()
	}
	if got != "{"+want+"}" {
		t.Errorf("\n got %s\nwant {%s}", got, want)
	}
}

func file(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "api", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var conventions = map[string][2]string{
	"Spring": {"query: {pageable: {page: i, size: i}}, out: {content: rows, last: b, size: i, totalPages: i, totalElements: i, sort: rows}",
		"style: page, items: content, param: pageable.page, done: last, total: totalElements, pages: totalPages, limit: pageable.size"},
	"HAL": {"query: {page: i, size: i}, out: {_embedded: {things: rows}, _links: {next: {href: s}, self: {href: s}}, page: {totalElements: i}}",
		"style: link, items: _embedded.things, next: _links.next.href, total: page.totalElements, limit: size, fallback: {style: page, param: page}"},
	"Django": {"query: {offset: i, page: i, limit: i}, out: {count: i, next: s, previous: s, results: rows}",
		"style: link, items: results, next: next, total: count, limit: limit, fallback: {style: offset, param: offset}"},
	"Laravel": {"query: {page: i, per_page: i}, out: {data: rows, links: {next: s}, meta: {last_page: i, total: i, links: rows}}",
		"style: link, items: data, next: links.next, total: meta.total, pages: meta.last_page, limit: per_page, fallback: {style: page, param: page}"},
	"Rails": {"query: {page: i, per: i}, out: {things: rows, meta: {next_page: i, total_pages: i}}",
		"style: page, items: things, param: page, next: meta.next_page, pages: meta.total_pages, limit: per"},
	"JSON:API": {"query: {'page[number]': i, 'page[size]': i}, out: {data: rows, included: rows, links: {next: s}}",
		`style: link, items: data, next: links.next, limit: "page[size]", fallback: {style: page, param: "page[number]"}`},
	"JSON:API cursor": {"query: {page: {cursor: s, size: i}}, out: {data: rows, meta: {page: {nextCursor: s}}}",
		"style: cursor, items: data, param: page.cursor, next: meta.page.nextCursor, limit: page.size"},
	"FHIR":       {"query: {_count: i}, out: {id: s, total: i, entry: rows, link: [{relation: s, url: s}]}", "style: link, items: entry, next: link, total: total, limit: _count"},
	"Airtable":   {"query: {maxRecords: i, pageSize: i, offset: s}, out: {records: rows, offset: s}", "style: cursor, items: records, param: offset, next: offset, limit: pageSize"},
	"ServiceNow": {"query: {sysparm_offset: i, sysparm_limit: i}, out: {result: rows}", "style: offset, items: result, param: sysparm_offset, limit: sysparm_limit"},
	"search_after": {"call: POST /_search, body: {size: i, search_after: [s]}, out: {hits: {hits: [{_id: s, sort: [s]}]}}",
		"style: cursor, items: hits.hits, param: body.search_after, last: sort, limit: body.size"},
	"two limits": {"query: {hitsPerPage: i, page: i, limit: i, offset: i}, out: {hits: rows}", "style: offset, items: hits, param: offset, limit: limit"},
	"SCIM": {"query: {startIndex: i, count: i}, out: {schemas: [s], totalResults: i, itemsPerPage: i, Resources: rows}",
		"style: offset, items: Resources, param: startIndex, total: totalResults, limit: count"},
	"Relay": {"query: {after: s, first: i}, out: {edges: rows, nodes: rows, pageInfo: {startCursor: s, endCursor: s, hasNextPage: b}}",
		"style: cursor, items: nodes, param: after, next: pageInfo.endCursor, more: pageInfo.hasNextPage, limit: first"},
	"OData": {"query: {$skip: i, $top: i}, out: {value: rows, '@odata.count': i}",
		`style: odata, items: value, total: ["@odata.count"], limit: $top, fallback: {style: offset, param: $skip}`},
	"Azure": {"x-ms-pageable: {nextLinkName: nextLink}, out: {value: rows}", "style: link, items: value, next: nextLink, undeclared: true"},
	"Azure continuation": {"x-ms-pageable: {nextLinkName: null}, header: {x-ms-continuation: s}, out: {value: rows}, headers: {x-ms-continuation: s}",
		"style: cursor, items: value, param: x-ms-continuation, next: header.x-ms-continuation"},
	"Google": {"query: {pageToken: s, pageSize: i}, out: {widgets: rows, unreachable: [s], nextPageToken: s, resultSizeEstimate: i}",
		"style: cursor, items: widgets, param: pageToken, next: nextPageToken, limit: pageSize"},
	"AWS": {"call: 'POST /#X-Amz-Target=Svc.DescribeJobs', id: DescribeJobs, body: {NextToken: s, MaxResults: i}, out: {Jobs: rows, NextToken: s}",
		"style: cursor, items: Jobs, param: body.NextToken, next: NextToken, limit: body.MaxResults"},
	"AWS marker": {"query: {Marker: s}, out: {Contents: rows, Marker: s, NextMarker: s, IsTruncated: b}",
		"style: cursor, items: Contents, param: Marker, next: NextMarker, more: IsTruncated"},
	"Stripe":     {"query: {starting_after: s, ending_before: s}, out: {data: rows, has_more: b, url: s}", "style: cursor, items: data, param: starting_after, last: id, more: has_more"},
	"Slack":      {"query: {cursor: s}, out: {ok: b, members: [s], response_metadata: {next_cursor: s}}", "style: cursor, items: members, param: cursor, next: response_metadata.next_cursor"},
	"Kubernetes": {"query: {continue: s}, out: {items: rows, metadata: {continue: s, remainingItemCount: i}}", "style: cursor, items: items, param: continue, next: metadata.continue"},
	"Jira": {"query: {startAt: i, maxResults: i}, out: {issues: rows, warningMessages: [s], isLast: b, total: i}",
		"style: offset, items: issues, param: startAt, done: isLast, total: total, limit: maxResults"},
	"Twilio":  {"query: {Page: i, PageToken: s}, out: {calls: rows, meta: {next_page_url: s}}", "style: link, items: calls, next: meta.next_page_url"},
	"HubSpot": {"query: {after: s}, out: {results: rows, paging: {next: {after: s, link: s}, prev: {before: s}}}", "style: cursor, items: results, param: after, next: paging.next.after"},
	"Zendesk": {"call: GET /tickets.json, query: {'page[after]': s}, out: {tickets: rows, users: rows, meta: {has_more: b, after_cursor: s}}",
		`style: cursor, items: tickets, param: "page[after]", next: meta.after_cursor, more: meta.has_more`},
	"Salesforce":               {"out: {records: rows, done: b, totalSize: i, nextRecordsUrl: s}", "style: link, items: records, next: nextRecordsUrl, done: done, total: totalSize"},
	"Meilisearch tasks":        {"query: {from: n, limit: n}, out: {results: rows, from: i, next: i, total: i}", "style: cursor, items: results, param: from, next: next, total: total, limit: limit"},
	"Meilisearch search":       {"call: POST /search, body: {offset: i, page: i, limit: i}, out: {hits: rows, estimatedTotalHits: i}", "style: offset, items: hits, param: body.offset, limit: body.limit"},
	"Elasticsearch":            {"call: POST /_search, body: {from: i, size: i}, out: {took: i, hits: {hits: rows}}", "style: offset, items: hits.hits, param: body.from, limit: body.size"},
	"total in a header":        {"query: {page: i}, out: rows, headers: {X-Total-Count: i, X-Next-Page: i}", "style: page, param: page, next: header.X-Next-Page, total: header.X-Total-Count"},
	"Link header":              {"query: {page: i}, out: rows, headers: {Link: s}", "style: link-header, fallback: {style: page, param: page}"},
	"Link header in doc text":  {"query: {max_id: s, limit: i Pages are in the Link header}, out: rows", "style: link-header, limit: limit"},
	"cursor in a header":       {"query: {cursor: s}, out: rows, headers: {Next-Cursor: s}", "style: cursor, param: cursor, next: header.Next-Cursor"},
	"field called header":      {"query: {page: i}, out: {data: rows, header: {total: i}}", "style: page, items: data, param: page, total: [header, total]"},
	"offset that is a token":   {"query: {offset: s An opaque token}, out: {records: rows, offset: s}", "style: cursor, items: records, param: offset, next: offset"},
	"offset that counts pages": {"query: {offset: i The page number}, out: rows", "style: page, param: offset"},
	"next offset":              {"query: {offset: i}, out: {results: rows, next_offset: i}", "style: offset, items: results, param: offset, next: next_offset"},
	"since_id":                 {"query: {since_id: s}, out: {things: rows}", "style: cursor, items: things, param: since_id, last: id"},
	"timeline":                 {"query: {since_id: s, max_id: s}, out: rows", "style: cursor, param: max_id, last: id"},
	"history":                  {"call: GET /recorded, query: {startTime: s, maxCount: i}, out: {Items: rows}", "style: time, items: Items, param: startTime, last: timestamp, limit: maxCount"},
	"union":                    {"query: {cursor: s}, out: [{data: rows, next_cursor: s}, {error: s}]", "style: cursor, items: data, param: cursor, next: next_cursor"},
	"nested body": {"call: POST /jobs/list, body: {pagination: {rowOffset: i, pageSize: i}}, out: {jobs: rows}",
		"style: offset, items: jobs, param: body.pagination.rowOffset, limit: body.pagination.pageSize"},
	"list that the total counts":   {"query: {page: i}, out: {commits: rows, files: rows, total_commits: i}", "style: page, items: commits, param: page, total: total_commits"},
	"money and sizes are no total": {"query: {page: i}, out: {lines: rows, total: n, currency: s, count: i, size: i}", "style: page, items: lines, param: page"},
	"an estimate is no total":      {"query: {page: i}, out: {data: rows, total: i The approximate number}", "style: page, items: data, param: page"},
}

func TestConventionsAreInferredAndPastingGivesTheSameRule(t *testing.T) {
	for name, c := range conventions {
		t.Run(name, func(t *testing.T) {
			first, second := t.TempDir(), t.TempDir()
			wantRule(t, generate(t, first, c[0], ""), c[1])
			lines := regexp.MustCompile(`(?m)^    (operations:\n).*`).FindString(file(t, first, "REFERENCE.md"))
			generate(t, second, c[0], strings.TrimSpace(lines))
			before, after, inferred := strings.Cut(file(t, first, "api.go"), " Inferred: true,")
			if pasted := file(t, second, "api.go"); !inferred || before+after != pasted {
				t.Errorf("pasting %s gives\n%s\nand not\n%s", lines, pasted, before+after)
			}
			if again := generate(t, first, c[0], ""); again.Changes != nil {
				t.Errorf("the lock's rule changed when it was read back: %v", again.Changes)
			}
		})
	}
}

func TestNoRuleWhereItCouldLoseDataOrRepeatAWrite(t *testing.T) {
	for name, sketch := range map[string]string{
		"a write":                  "call: POST /things, id: createThings, query: {page: i}, out: rows",
		"a write to a list":        "call: POST /list, id: addToList, body: {cursor: s}, out: {items: rows, nextCursor: s}",
		"a POST of unclear use":    "call: POST /things, body: {offset: i}, out: rows",
		"a DELETE":                 "call: DELETE /things, query: {page: i}, out: rows",
		"a cursor without a next":  "query: {cursor: s}, out: {items: rows}",
		"a token without a next":   "query: {offset: s Offset token}, out: {data: rows}",
		"an echo of the cursor":    "query: {cursor: s}, out: {items: rows, cursor: s The cursor of the current page}",
		"equally likely lists":     "query: {offset: i}, out: {accounts: rows, statuses: rows}",
		"a record with a list":     "query: {offset: i}, out: {id: s, name: s, tags: rows}",
		"a time zone":              "query: {offset: i Minutes from UTC}, out: rows",
		"a range":                  "query: {from: i, to: i, limit: i}, out: rows",
		"a history in no order":    "query: {startTime: s, limit: i}, out: rows",
		"a history without limit":  "call: GET /recorded, query: {startTime: s}, out: rows",
		"a cap on the inner lists": "query: {maxCount: i}, out: {Items: [{Items: rows}], Links: {Next: s}}",
		"Azure's single page":      "x-ms-pageable: {nextLinkName: null}, query: {$top: i, $skip: i}, out: {value: rows}",
		"items of two types":       "query: {page: i}, out: [{data: rows}, {data: [i]}]",
		"paging: false":            "x-sturdy-paging: false, query: {page: i}, out: rows",
	} {
		t.Run(name, func(t *testing.T) { wantRule(t, generate(t, t.TempDir(), sketch, ""), "") })
	}
}

func TestDeclaredRuleIsCompletedButNotOverridden(t *testing.T) {
	const sketch = "query: {skip: i, limit: i The default is 25.}, out: {data: rows, has_more: b, total: i}, x-sturdy-paging: "
	r := generate(t, t.TempDir(), sketch+"{style: offset, param: skip}", "")
	wantRule(t, r, "style: offset, items: data, param: skip, more: has_more, total: total, limit: limit")
	if p := ruleOf(r); p.Inferred || !p.FirstUnknown || p.DefaultLimit != 25 {
		t.Errorf("got %+v, want a declared rule with an unknown first and pages of 25", p)
	}
	r = generate(t, t.TempDir(), sketch+"{style: offset, param: skip, total: false, first: 0}", "")
	wantRule(t, r, "style: offset, items: data, param: skip, more: has_more, limit: limit, first: 0, total: false")
	if ruleOf(r).FirstUnknown {
		t.Error("first is declared, but FirstUnknown is set")
	}
}

func TestAnInputMustBeAbleToHoldThePosition(t *testing.T) {
	const sketch = "query: {n: i, flag: b, ids: [i]}, out: {data: rows, next: s, after: [i]}, x-sturdy-paging: "
	for rule, accepted := range map[string]bool{
		"{style: offset, param: flag}": false, "{style: time, param: ids, last: timestamp}": false,
		"{style: cursor, param: ids, next: next}": false, "{style: link, next: next, fallback: {style: page, param: ids}}": false,
		"{style: cursor, param: ids, next: after}": true, "{style: cursor, param: n, next: next}": true,
	} {
		cfg := generator.Config{Spec: filepath.Join(t.TempDir(), "api.json"), Out: t.TempDir()}
		if err := os.WriteFile(cfg.Spec, specOf(t, sketch+rule), 0o666); err != nil {
			t.Fatal(err)
		}
		result, diagnostics := generator.Generate(cfg)
		if (result != nil) != accepted || !accepted && !strings.Contains(diagnostics[0].Message, "cannot hold the position") {
			t.Errorf("%s: got %v, want accepted to be %v", rule, diagnostics, accepted)
		}
	}
}

func TestLockKeepsAnInferredRuleWhileItMatchesTheSpec(t *testing.T) {
	dir := t.TempDir()
	step := func(sketch, want string, breaks bool) {
		t.Helper()
		r := generate(t, dir, "id: list, "+sketch, "")
		wantRule(t, r, want)
		reported := false
		for _, c := range r.Changes {
			reported = reported || c.Symbol == "Client.ListAll" && c.Breaking
		}
		if reported != breaks || !ruleOf(r).Inferred {
			t.Errorf("%s: got the changes %v, and inferred is %v", sketch, r.Changes, ruleOf(r).Inferred)
		}
	}
	step("query: {page: i}, out: {rest: rows}", "style: page, items: rest, param: page", false)
	const added = "query: {page: i, cursor: s}, out: {rest: rows, data: rows, next_cursor: s"
	step(added+", total: i}", "style: page, items: rest, param: page, total: total", false)
	step("call: GET /moved, "+added+"}", "style: page, items: rest, param: page", false)
	step("query: {cursor: s}, out: {rest: rows, data: rows, next_cursor: s}", "style: cursor, items: data, param: cursor, next: next_cursor", true)
}

func TestRemovedDeclarationIsNotKept(t *testing.T) {
	const sketch = "query: {page: i, offset: i}, out: rows"
	dir := t.TempDir()
	generate(t, dir, sketch+", x-sturdy-paging: {style: page, param: page}", "")
	wantRule(t, generate(t, dir, sketch, ""), "style: offset, param: offset")
}
