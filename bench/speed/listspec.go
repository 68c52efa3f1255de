//go:build linux

package main

import (
	"encoding/json"
	"hash/maphash"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// A node is a JSON object of a spec.
type node = map[string]any

// at follows a path of keys, and returns nil if it does not lead to an object.
func at(n node, path ...string) node {
	for _, key := range path {
		n, _ = n[key].(node)
	}
	return n
}

// A listSpec is one response of a spec, which the tools get as the only operation, "list".
type listSpec struct {
	name     string
	whole    node // the spec that references point into
	response node // the schema of the body
}

// resolve follows references.
func (s *listSpec) resolve(n node) node {
	if ref, ok := n["$ref"].(string); ok {
		return s.resolve(at(s.whole, strings.Split(strings.TrimPrefix(ref, "#/"), "/")...))
	}
	return n
}

// trimmed returns the spec of the one operation.
func (s *listSpec) trimmed() node {
	schemas := node{}
	content := node{"application/json": node{"schema": s.trim(s.response, schemas)}}
	return node{
		"openapi": "3.0.3", "info": node{"title": "List", "version": "1"}, "components": node{"schemas": schemas},
		"paths": node{"/rows": node{"get": node{
			"operationId": "list", "responses": node{"200": node{"description": "The rows.", "content": content}},
		}}},
	}
}

// convertedFormats are the formats to which all the tools give a Go type.
var convertedFormats = []any{"date-time", "date", "byte", "int32", "int64", "float", "double"}

// trim copies what decides the Go types of a schema, and adds the schemas that it refers to. It
// leaves out limits, patterns, defaults and formats such as uri, which only ogen spends time on.
func (s *listSpec) trim(schema, referred node) node {
	kept := node{}
	for key, value := range schema {
		switch child, isSchema := value.(node); key {
		case "$ref":
			name := filepath.Base(value.(string))
			if _, ok := referred[name]; !ok {
				referred[name] = nil // ends a cycle
				referred[name] = s.trim(s.resolve(schema), referred)
			}
			return node{key: "#/components/schemas/" + name}
		case "properties":
			properties := node{}
			for name := range child {
				properties[name] = s.trim(at(child, name), referred)
			}
			kept[key] = properties
		case "allOf", "oneOf", "anyOf":
			var parts []node
			for _, part := range value.([]any) {
				parts = append(parts, s.trim(part.(node), referred))
			}
			kept[key] = parts
		case "items", "additionalProperties":
			if kept[key] = value; isSchema {
				kept[key] = s.trim(child, referred)
			}
		case "format":
			if slices.Contains(convertedFormats, value) {
				kept[key] = value
			}
		case "type", "required", "nullable", "enum", "discriminator":
			kept[key] = value
		}
	}
	return kept
}

// caller names the program that times the tool's client of s.
func (s *listSpec) caller(t *tool) string { return t.name + "-" + s.name }

// build generates the tool's client, and builds the program that times it.
func (s *listSpec) build(t *tool) error {
	dir := emptyDir("list")
	check(os.CopyFS(dir, os.DirFS(testdata+"/list/"+t.name)))
	check(os.WriteFile(dir+"/spec.json", must(json.Marshal(s.trimmed())), 0o666))
	if err := run(t.generate(dir+"/spec.json", emptyDir("list/api"))); err != nil {
		return err
	}
	return run(build("-o", "bin/call-"+s.caller(t), "./list"))
}

// workload times the built clients on a body, and checks what each has decoded.
func (s *listSpec) workload(body []byte) workload {
	b := withBody("list", body)
	want := fingerprint(jx.DecodeBytes(body))
	return func(t *tool, round int) figures {
		b.Check = round == 0
		r, _ := runCaller(s.caller(t), b.Job)
		if b.Check && fingerprint(jx.DecodeBytes(r.Output)) != want {
			log.Fatalf("%s, %s:\n got %.2000s\nwant %.2000s", t.name, s.name, r.Output, body)
		}
		return figures{elapsed: r.Seconds}
	}
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is like digest, but fast enough for a body of 100 MB, and counts a null field as absent.
func fingerprint(d *jx.Decoder) (sum uint64) {
	mix := func(a, b uint64) uint64 { return maphash.Comparable(fingerprintSeed, [2]uint64{a, b}) }
	kind := d.Next()
	switch kind {
	case jx.Object:
		check(d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if d.Next() == jx.Null {
				return d.Null()
			}
			sum += mix(maphash.Bytes(fingerprintSeed, key), fingerprint(d))
			return nil
		}))
	case jx.Array:
		check(d.Arr(func(d *jx.Decoder) error {
			sum = mix(sum, fingerprint(d))
			return nil
		}))
	case jx.String:
		sum = maphash.Bytes(fingerprintSeed, must(d.StrBytes()))
	case jx.Number:
		sum = math.Float64bits(must(d.Float64()))
	default:
		sum = maphash.String(fingerprintSeed, strings.TrimSpace(must(d.Raw()).String()))
	}
	return mix(uint64(kind), sum)
}

func sortedKeys(n node) []string { return slices.Sorted(maps.Keys(n)) }
