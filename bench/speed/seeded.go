//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A filler appends a random value of one schema.
type filler func(b []byte, r *rand.Rand) []byte

// maxNesting ends a schema that contains itself. Deeper objects have only their required fields,
// and deeper lists are empty.
const maxNesting = 4

// flatten resolves a schema, and merges the parts of its allOf into it.
func (s *listSpec) flatten(schema node) node {
	schema = s.resolve(schema)
	parts, _ := schema["allOf"].([]any)
	if parts == nil {
		return schema
	}
	own := maps.Clone(schema)
	delete(own, "allOf")
	flat, properties, required := node{}, node{}, []any{}
	for _, part := range append(slices.Clone(parts), own) {
		part := s.flatten(part.(node))
		names, _ := part["required"].([]any)
		required = append(required, names...)
		maps.Copy(properties, at(part, "properties"))
		maps.Copy(flat, part)
	}
	if flat["nullable"] = own["nullable"]; len(properties) > 0 {
		flat["properties"], flat["required"] = properties, required
	}
	return flat
}

// filler returns the filler of a field's schema. One nullable value in five is null, and a list
// or a map has up to three items.
func (s *listSpec) filler(name string, schema node, depth int) filler {
	schema = s.flatten(schema)
	fill := s.valueFiller(name, schema, depth)
	if schema["nullable"] != true {
		return fill
	}
	return either(fill, fill, fill, fill, literal(nil))
}

func (s *listSpec) valueFiller(name string, schema node, depth int) filler {
	var choices []filler
	values, _ := schema["enum"].([]any)
	for _, value := range values {
		choices = append(choices, literal(value))
	}
	for _, key := range []string{"oneOf", "anyOf"} {
		variants, _ := schema[key].([]any)
		for _, variant := range variants {
			choices = append(choices, s.filler(name, variant.(node), depth+1))
		}
	}
	switch kind := schema["type"]; {
	case choices != nil:
		return either(choices...)
	case schema["items"] != nil && depth < maxNesting:
		item := s.filler(name, at(schema, "items"), depth+1)
		return func(b []byte, r *rand.Rand) []byte { return item.list(b, r, r.IntN(4)) }
	case kind == "array":
		return literal([]any{})
	case kind == "object", schema["properties"] != nil:
		return s.objectFiller(schema, depth, nil)
	case kind == "boolean":
		return either(literal(true), literal(false))
	case kind == "integer":
		return func(b []byte, r *rand.Rand) []byte { return strconv.AppendInt(b, r.Int64N(10<<r.IntN(24)), 10) }
	case kind == "number":
		return func(b []byte, r *rand.Rand) []byte {
			return strconv.AppendFloat(b, float64(r.IntN(1e6))/100, 'f', -1, 64)
		}
	}
	text := textFiller(name, schema["format"])
	return func(b []byte, r *rand.Rand) []byte { return append(text(append(b, '"'), r), '"') }
}

// objectFiller writes the fields in one order, which is not that of the spec. It writes an optional
// field three times in four. The fields in given are always written, by the given fillers.
func (s *listSpec) objectFiller(schema node, depth int, given map[string]filler) filler {
	type field struct {
		key      []byte
		fill     filler
		optional bool
	}
	var fields []field
	required, _ := schema["required"].([]any)
	for _, name := range sortedKeys(at(schema, "properties")) {
		f := field{append(must(json.Marshal(name)), ':'), given[name], given[name] == nil && !slices.Contains(required, any(name))}
		if f.optional && depth >= maxNesting {
			continue
		}
		if f.fill == nil {
			f.fill = s.filler(name, at(schema, "properties", name), depth+1)
		}
		fields = append(fields, f)
	}
	if values := schema["additionalProperties"]; fields == nil && values != nil && values != false && depth < maxNesting {
		for _, key := range []string{`"region":`, `"owner":`, `"cost_center":`} {
			fields = append(fields, field{[]byte(key), s.filler("", at(schema, "additionalProperties"), depth+1), true})
		}
	}
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return func(b []byte, r *rand.Rand) []byte {
		b = append(b, '{')
		for _, f := range fields {
			if !f.optional || r.IntN(4) > 0 {
				b = append(f.fill(append(b, f.key...), r), ',')
			}
		}
		return closeWith(b, '}')
	}
}

func (item filler) list(b []byte, r *rand.Rand, n int) []byte {
	b = append(b, '[')
	for range n {
		b = append(item(b, r), ',')
	}
	return closeWith(b, ']')
}

// closeWith puts a bracket in place of the last comma.
func closeWith(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

func literal(value any) filler {
	text := must(json.Marshal(value))
	return func(b []byte, _ *rand.Rand) []byte { return append(b, text...) }
}

func either(choices ...filler) filler {
	return func(b []byte, r *rand.Rand) []byte { return choices[r.IntN(len(choices))](b, r) }
}

var (
	idName    = regexp.MustCompile(`(?i)(id|key|token|hash)s?$`)
	linkName  = regexp.MustCompile(`(?i)url|uri|href|link`)
	proseName = regexp.MustCompile(`(?i)description|body|text|message|comment|summary|note|content`)

	plainWords = strings.Fields("the pump inlet valve of line north is closed after maintenance order account " +
		"pending review customer service and default production monthly report for storage")
	otherWords = strings.Fields(`Kühlung São café 温度 Москва 25°C \u00e9t\u00e9 \"quoted\" line\nbreak C:\\data`)
)

// textFiller writes the content of a string, which it chooses by the format or else the field's name.
func textFiller(name string, format any) filler {
	switch {
	case format == "date-time":
		return func(b []byte, r *rand.Rand) []byte { return append(b, timestamp(r.IntN(1e7))...) }
	case format == "date":
		return func(b []byte, r *rand.Rand) []byte { return append(b, timestamp(r.IntN(1e7))[:10]...) }
	case format == "byte":
		return func(b []byte, r *rand.Rand) []byte { return base64.StdEncoding.AppendEncode(b, words(30)(nil, r)) }
	case format == "uuid", idName.MatchString(name):
		return func(b []byte, r *rand.Rand) []byte {
			return fmt.Appendf(b, "%08x-%04x-4%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
		}
	case format == "email", strings.Contains(strings.ToLower(name), "email"):
		return func(b []byte, r *rand.Rand) []byte { return fmt.Appendf(b, "user%d@example.com", r.IntN(1e5)) }
	case format == "uri", linkName.MatchString(name):
		return func(b []byte, r *rand.Rand) []byte {
			return fmt.Appendf(b, "https://api.example.com/v1/%s/%d", plainWords[r.IntN(len(plainWords))], r.IntN(1e7))
		}
	case proseName.MatchString(name):
		return words(30)
	}
	return words(3)
}

// words writes from one word up to most. One word in 20 has an escape or is not ASCII.
func words(most int) filler {
	return func(b []byte, r *rand.Rand) []byte {
		for range 1 + r.IntN(most) {
			from := plainWords
			if r.IntN(20) == 0 {
				from = otherWords
			}
			b = append(append(b, from[r.IntN(len(from))]...), ' ')
		}
		return b[:len(b)-1]
	}
}
