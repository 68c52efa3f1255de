package codec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

type (
	benchSample struct {
		Good      *bool      `json:"good,omitzero"`
		Sequence  int64      `json:"sequence"`
		Tag       string     `json:"tag"`
		Timestamp time.Time  `json:"timestamp"`
		Unit      *string    `json:"unit,omitzero"`
		Value     float64    `json:"value"`
		Extra     wire.Extra `json:"-" wire:"extra"`
	}
	benchIssue struct {
		Body   *string      `json:"body"`
		ID     int64        `json:"id"`
		Labels []benchActor `json:"labels"`
		Title  string       `json:"title"`
		User   *benchActor  `json:"user,omitzero"`
		Extra  wire.Extra   `json:"-" wire:"extra"`
	}
	benchTrip struct {
		Breaker string     `json:"breaker"`
		Kind    *string    `json:"kind,omitzero"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}
	benchAlarm struct {
		Limit   *LimitAlarm `wire:"variant,when=limit"`
		Trip    *benchTrip  `wire:"variant,when=trip"`
		Unknown wire.Value  `wire:"unknown,by=kind"`
	}
	benchActor struct {
		ID    int64      `json:"id"`
		Name  string     `json:"name"`
		URL   string     `json:"url"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

func benchRows(n int, row func(i int, r *rand.Rand) string) []byte {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range rows {
		rows[i] = row(i, r)
	}
	return []byte("[" + strings.Join(rows, ",") + "]")
}

func sampleFields(i int, r *rand.Rand) []string {
	return []string{
		fmt.Sprintf(`"tag":"Line1.Reactor.TT-%03d"`, i%500),
		fmt.Sprintf(`"timestamp":%q`, time.UnixMilli(1.7e12+int64(i)*1237).UTC().Format(time.RFC3339Nano)),
		fmt.Sprintf(`"value":%.3f`, r.Float64()*500),
		`"good":true`,
		`"unit":"degC"`,
		fmt.Sprintf(`"sequence":%d`, 1e6+i),
	}
}

func sampleRows(n int, change func([]string, *rand.Rand) []string) []byte {
	return benchRows(n, func(i int, r *rand.Rand) string {
		return "{" + strings.Join(change(sampleFields(i, r), r), ",") + "}"
	})
}

func plainSamples(n int) []byte {
	return sampleRows(n, func(m []string, _ *rand.Rand) []string { return m })
}

func issueRows(sentence string) []byte {
	return benchRows(200, func(i int, r *rand.Rand) string {
		actor := fmt.Sprintf(`{"id":%d,"name":"user-%[1]d","url":"https://example.com/api/v1/users/user-%[1]d"}`, r.IntN(1e6))
		return fmt.Sprintf(`{"id":%d,"title":"%s","user":%s,"labels":[%[3]s,%[3]s],"body":"%s"}`, i, sentence, actor, strings.Repeat(sentence, 1+r.IntN(20)))
	})
}

type benchShape struct {
	name string
	typ  reflect.Type
	data []byte
}

func benchShapes() []benchShape {
	samples, issues := reflect.TypeFor[[]benchSample](), reflect.TypeFor[[]benchIssue]()
	var indented bytes.Buffer
	_ = json.Indent(&indented, plainSamples(1000), "", "  ")
	alarms := benchRows(1000, func(i int, r *rand.Rand) string {
		return [...]string{fmt.Sprintf(`{"kind":"limit","threshold":%d.5}`, i), fmt.Sprintf(`{"breaker":"Q%d","kind":"trip"}`, i)}[r.IntN(2)]
	})
	return []benchShape{
		{"one", reflect.TypeFor[benchSample](), bytes.Trim(plainSamples(1), "[]")},
		{"samples", samples, plainSamples(1000)},
		{"samples100k", samples, plainSamples(100000)},
		{"indented", samples, indented.Bytes()},
		{"missing", samples, sampleRows(1000, func(m []string, r *rand.Rand) []string { return append(m[:3+r.IntN(3)], m[5]) })},
		{"unknown", samples, sampleRows(1000, func(m []string, _ *rand.Rand) []string { return append(m, `"site":"north"`, `"flags":[1,2]`) })},
		{"shuffled", samples, sampleRows(1000, func(m []string, r *rand.Rand) []string {
			r.Shuffle(len(m), func(i, j int) { m[i], m[j] = m[j], m[i] })
			return m
		})},
		{"issues", issues, issueRows("The pump trips when the inlet valve closes faster than the ramp allows. ")},
		{"escapes", issues, issueRows(`Die \"Kühlung\" fällt aus:\r\n温度 \u00b0C über C:\\Grenze \ud83d\ude00. `)},
		{"maps", reflect.TypeFor[[]map[string]float64](), benchRows(1000, func(i int, _ *rand.Rand) string {
			return fmt.Sprintf(`{"ph":7.%d,"brix":12.5,"density":0.998,"turbidity":%[1]d}`, i)
		})},
		{"discriminated", reflect.TypeFor[[]benchAlarm](), alarms},
		{"shaped", reflect.TypeFor[[]Either[*LimitAlarm, *benchTrip]](), alarms},
		{"scalars", reflect.TypeFor[[]Either[*int64, *string]](), benchRows(1000, func(i int, r *rand.Rand) string {
			return fmt.Sprintf([...]string{`%d`, `"port-%d"`}[r.IntN(2)], i)
		})},
	}
}

func BenchmarkUnmarshal(b *testing.B) {
	for _, shape := range benchShapes() {
		b.Run(shape.name, func(b *testing.B) {
			target := reflect.New(shape.typ).Interface()
			measure(b, len(shape.data), func() error { return wire.Unmarshal(shape.data, target) })
		})
	}
}

func BenchmarkAppendRequest(b *testing.B) {
	for _, shape := range benchShapes() {
		b.Run(shape.name, func(b *testing.B) {
			source := reflect.New(shape.typ).Interface()
			if err := wire.Unmarshal(shape.data, source); err != nil {
				b.Fatal(err)
			}
			var buffer []byte
			measure(b, len(shape.data), func() (err error) {
				buffer, err = appendRequest(wire.Options{}, buffer[:0], source)
				return err
			})
		})
	}
}

// BenchmarkFirstUse decodes into a type that is new each time. Making the type is timed too.
func BenchmarkFirstUse(b *testing.B) {
	var fields []reflect.StructField
	for field := range reflect.TypeFor[benchSample]().Fields() {
		fields = append(fields, field)
	}
	data := bytes.Trim(plainSamples(1), "[]")
	measure(b, len(data), func() error {
		fields[len(fields)-1].Name = fmt.Sprint("Extra", rand.Uint64())
		return wire.Unmarshal(data, reflect.New(reflect.StructOf(fields)).Interface())
	})
}

func measure(b *testing.B, size int, work func() error) {
	b.Helper()
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		if err := work(); err != nil {
			b.Fatal(err)
		}
	}
}
