//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A shape writes the JSON of row i.
type shape func(i int, r *rand.Rand) string

// rows returns n rows, which are the same in every run.
func (s shape) rows(n int) []string {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range rows {
		rows[i] = s(i, r)
	}
	return rows
}

func (s shape) list(n int) []byte { return []byte("[" + strings.Join(s.rows(n), ",") + "]") }

func object(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }

// timestamp has whole seconds, because ogen writes no fraction.
func timestamp(i int) string { return time.Unix(1.7e9+int64(i)*7, 0).UTC().Format(time.RFC3339) }

// sampleFields returns the fields of a sample, with the optional fields last.
func sampleFields(i int, r *rand.Rand) []string {
	return []string{
		fmt.Sprintf(`"tag":"Plant1.Line1.Reactor.TT-%03d"`, i%500),
		fmt.Sprintf(`"timestamp":%q`, timestamp(i)),
		fmt.Sprintf(`"value":%.3f`, r.Float64()*500),
		fmt.Sprintf(`"sequence":%d`, 1e6+i),
		`"good":true`,
		`"unit":"degC"`,
	}
}

func sample(i int, r *rand.Rand) string { return object(sampleFields(i, r)) }

func precise(i int, r *rand.Rand) string {
	fields := sampleFields(i, r)
	fields[2] = fmt.Sprint(`"value":`, r.Float64()*500)
	return object(fields)
}

func sparse(i int, r *rand.Rand) string { return object(sampleFields(i, r)[:4+r.IntN(3)]) }

func twoUnknownKeys(i int, r *rand.Rand) string {
	return object(append(sampleFields(i, r), `"site":"north"`, `"flags":[1,2]`))
}

func twentyUnknownKeys(i int, r *rand.Rand) string {
	fields := sampleFields(i, r)
	for n := range 20 {
		fields = append(fields, fmt.Sprintf(`"custom_%d":%d`, n, i+n))
	}
	return object(fields)
}

func shuffled(i int, r *rand.Rand) string {
	fields := sampleFields(i, r)
	r.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return object(fields)
}

func indented(i int, r *rand.Rand) string {
	out := bytes.NewBufferString("\n  ")
	check(json.Indent(out, []byte(sample(i, r)), "  ", "  "))
	return out.String()
}

func issue(sentence string) shape {
	return func(i int, r *rand.Rand) string {
		const label = `{"name":"needs triage","color":"d73a4a","description":"Nobody has looked at this yet"}`
		user := fmt.Sprintf(`{"id":%d,"login":"user-%[1]d","url":"https://example.com/users/user-%[1]d",`+
			`"received_events_url":"https://example.com/users/user-%[1]d/received_events","site_admin":false}`, r.IntN(1e6))
		state := []string{`"open","closed_at":null`, `"closed","closed_at":"` + timestamp(i+99) + `"`}[r.IntN(2)]
		labels := strings.TrimPrefix(strings.Repeat(","+label, r.IntN(4)), ",")
		return fmt.Sprintf(`{"id":%d,"title":"%s","user":%s,"labels":[%s],"state":%s,"created_at":%q,"body":"%s"}`,
			i, sentence, user, labels, state, timestamp(i), strings.Repeat(sentence, 1+r.IntN(20)))
	}
}

var (
	plainIssue   = issue("The pump trips when the inlet valve closes faster than the ramp allows. ")
	escapedIssue = issue(`Die \"Kühlung\" fällt aus:\r\n温度 \u00b0C über C:\\Grenze \ud83d\ude00. `)
)

func assay(i int, r *rand.Rand) string {
	return fmt.Sprintf(`{"ph":%.2f,"brix":%.1f,"density":0.998,"turbidity":%d}`, 6+r.Float64(), 20*r.Float64(), i)
}

// snapshotOf is one map of many tags.
func snapshotOf(tags int) shape {
	return func(_ int, r *rand.Rand) string {
		fields := make([]string, tags)
		for i := range fields {
			fields[i] = fmt.Sprintf(`"TT-%d":%.2f`, i, r.Float64()*500)
		}
		return object(fields)
	}
}

var snapshot = snapshotOf(1e4)

// oneOf fills the row's number into one of the formats.
func oneOf(formats ...string) shape {
	return func(i int, r *rand.Rand) string { return fmt.Sprintf(formats[r.IntN(len(formats))], i) }
}

var (
	alarm   = oneOf(`{"kind":"limit","tag":"TT-%d","threshold":%[1]d.5}`, `{"breaker":"Q%d","phase":2,"kind":"trip"}`)
	figure  = oneOf(`{"name":"tank-%d","radius":%[1]d.5}`, `{"name":"skid-%d","width":%[1]d.25,"height":2.5}`)
	setting = oneOf(`%d`, `"port-%d"`)
)
