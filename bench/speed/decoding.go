//go:build linux

package main

import (
	"encoding/json"
	"log"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

// decodingRows time the responses whose cost is not in their number of rows.
func decodingRows() []row {
	return []row{
		{name: "Get 4 MB as base64", lines: []line{{metric: elapsed, target: 1}}, start: base64File},
		growthRow("Decode unions that fail at each level", failingUnions("300", func(l link) bool { return l.Wide != nil })),
		growthRow("Decode unions that no variant matches", failingUnions("true", func(l link) bool { return !l.Unknown.IsZero() })),
		growthRow("Walk a deep `wire.Value`", deepValue),
	}
}

func base64File() workload {
	s := listSpec{name: "base64", response: node{
		"type": "object", "required": []any{"content"}, "properties": node{"content": node{"type": "string", "format": "byte"}},
	}}
	for i := range tools {
		check(s.build(&tools[i]))
	}
	content := make([]byte, 4e6)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	return s.workload(must(json.Marshal(map[string][]byte{"content": content})))
}

// linear is the most growth at ten times the size that counts as linear. It allows for noise and caches.
const linear = 15

// growthRow times sturdy alone, on documents of 90 and of 900 levels.
func growthRow(name string, prepare func(depth int) (work func())) row {
	return row{name: name, lines: []line{{metric: elapsed}, {metric: growth, limit: linear}}, tools: 1, start: func() workload {
		small, large := prepare(90), prepare(900)
		return func(*tool, int) figures {
			seconds := secondsFor(large)
			return figures{elapsed: seconds, growth: seconds / secondsFor(small)}
		}
	}}
}

func secondsFor(work func()) float64 {
	start, runs := time.Now(), 0.0
	for ; time.Since(start) < 50*time.Millisecond; runs++ {
		work()
	}
	return time.Since(start).Seconds() / runs
}

// nested returns objects in each other's field "next". Each has a text before that field, and a
// list with one size after it.
func nested(depth int, size string) string {
	return strings.Repeat(`{"text":"`+strings.Repeat("x", 200)+`","next":`, depth) + "null" + strings.Repeat(`,"sizes":[`+size+`]}`, depth)
}

// A link is a union whose variants can fail only at their last field, after they have read the rest
// of the chain. Narrow is tried first, because it requires more.
type (
	link struct {
		Narrow  *narrowLink `wire:"variant"`
		Wide    *wideLink   `wire:"variant"`
		Unknown wire.Value  `wire:"unknown"`
	}
	narrowLink struct {
		Text  string     `json:"text"`
		Next  *link      `json:"next,omitzero"`
		Sizes []int8     `json:"sizes"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	wideLink struct {
		Text  *string    `json:"text,omitzero"`
		Next  *link      `json:"next,omitzero"`
		Sizes []int16    `json:"sizes"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

func failingUnions(size string, isRight func(link) bool) func(depth int) func() {
	return func(depth int) func() {
		data := []byte(nested(depth, size))
		return func() {
			var first link
			if check(wire.Unmarshal(data, &first)); !isRight(first) {
				log.Fatalf("a size of %s gave the wrong variant", size)
			}
		}
	}
}

func deepValue(depth int) func() {
	text := nested(depth, "1")
	return func() {
		levels := 0
		for v := must(wire.ParseValue(text)); !v.IsNull(); levels++ {
			v = must(v.AsObject())["next"]
		}
		if levels != depth {
			log.Fatalf("walked %d levels of %d", levels, depth)
		}
	}
}
