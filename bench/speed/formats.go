//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
)

// formatRows time XML, base64, lists in parameters, and forms. Each is timed at two sizes, to show
// how its time grows. So are two kinds of JSON whose smaller size is in callRows.
func formatRows() []row {
	var rows []row
	on := func(name string, start func() workload) {
		rows = append(rows, row{name: name, lines: []line{{metric: elapsed, target: 1}}, start: start})
	}
	atTwoSizes := func(name string, start func(n int) workload) {
		for _, n := range []int{1e3, 1e4} {
			on(fmt.Sprintf(name, allocations.format(float64(n))), func() workload { return start(n) })
		}
	}
	on("Send 10,000 unions of scalars", func() workload { return get("settings", setting, 1e4).asUpload().workload() })
	on("Send a map of 100,000 keys", func() workload { return get("assays", snapshotOf(1e5), 1).asUpload().workload() })
	on("Send a map of 10,000 strings", func() workload { return withBody("notes", notes(1e4).want).asUpload().workload() })
	on("Send 2 MB as base64", func() workload { return attachment(2e6).workload() })
	on("Send 20 MB as base64", func() workload { return attachment(2e7).workload() })
	rows[len(rows)-1].maxRounds = slowRounds
	atTwoSizes("Send %s rows as XML", func(n int) workload { return withoutOgen(xmlUpload(n)) })
	atTwoSizes("Get a form of %s times and values", func(n int) workload { return withoutOgen(trend(n)) })
	atTwoSizes("Get a form of %s keys", func(n int) workload { return withoutOgen(notes(n)) })
	for _, list := range []struct {
		call string
		item shape
	}{
		{"strings in a query", tagName}, {"integers in a query", tagID},
		{"strings in a header", tagName}, {"integers in a header", tagID},
	} {
		atTwoSizes("Send %s "+list.call, func(n int) workload { return parameterList(list.call, list.item.rows(n)).workload() })
	}
	return rows
}

// withoutOgen is for the operations that ogen does not generate.
func withoutOgen(s benchmark) workload {
	try := s.workload()
	return func(t *tool, round int) figures {
		if t.name == "ogen" {
			return nil
		}
		return try(t, round)
	}
}

func xmlUpload(n int) benchmark {
	s := get("samples as XML", sample, n).asUpload()
	s.toJSON = func(sent []byte) []byte {
		var document struct {
			XMLName xml.Name `xml:"samples"`
			Rows    []struct {
				Tag       string  `xml:"tag" json:"tag"`
				Timestamp string  `xml:"timestamp" json:"timestamp"`
				Value     float64 `xml:"value" json:"value"`
				Sequence  int64   `xml:"sequence" json:"sequence"`
				Good      bool    `xml:"good" json:"good"`
				Unit      string  `xml:"unit" json:"unit"`
			} `xml:"Sample"`
		}
		check(xml.Unmarshal(sent, &document))
		return must(json.Marshal(document.Rows))
	}
	return s
}

func attachment(size int) benchmark {
	content := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	body := fmt.Appendf(nil, `{"content":"%s","name":"scan.pdf"}`, base64.StdEncoding.EncodeToString(content))
	return withBody("attachment", body).asUpload()
}

func form(call string, pairs url.Values, want any) benchmark {
	s := withBody(call, []byte(pairs.Encode()))
	s.Media, s.want = "application/x-www-form-urlencoded", must(json.Marshal(want))
	return s
}

// trend is a form with two long lists.
func trend(n int) benchmark {
	times := shape(func(i int, _ *rand.Rand) string { return timestamp(i) }).rows(n)
	values := shape(func(_ int, r *rand.Rand) string { return fmt.Sprintf("%.3f", r.Float64()*500) }).rows(n)
	return form("trend", url.Values{"tag": {"TT-101"}, "time": times, "value": values},
		map[string]any{"tag": "TT-101", "time": times, "value": json.RawMessage("[" + strings.Join(values, ",") + "]")})
}

// notes is a form in which every name differs.
func notes(n int) benchmark {
	pairs, want := url.Values{}, map[string]string{}
	for i := range n {
		name, note := fmt.Sprint("TT-", i), []string{"calibrated", "out of service"}[i%2]
		pairs[name], want[name] = []string{note}, note
	}
	return form("notes", pairs, want)
}

func tagName(i int, _ *rand.Rand) string { return fmt.Sprintf(`"Line%d.Reactor.TT-%d"`, i%7, i) }
func tagID(_ int, r *rand.Rand) string   { return fmt.Sprint(r.IntN(1e7)) }

// parameterList sends the items, which are JSON, in one parameter of a request without a body.
func parameterList(call string, items []string) benchmark {
	s := withBody(call, []byte("["+strings.Join(items, ",")+"]")).asUpload()
	for i, item := range items {
		items[i] = strings.Trim(item, `"`)
	}
	s.want = must(json.Marshal(items))
	s.toJSON = func(sent []byte) []byte {
		req := must(http.ReadRequest(bufio.NewReader(bytes.NewReader(sent))))
		query := must(url.ParseQuery(req.URL.RawQuery))
		header := strings.FieldsFunc(req.Header.Get("X-Names")+req.Header.Get("X-Ids"), func(r rune) bool { return r == ',' })
		return must(json.Marshal(append(append(query["name"], query["id"]...), header...)))
	}
	return s
}
