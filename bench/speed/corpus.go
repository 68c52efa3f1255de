//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/corpus"
)

// This file times calls whose shapes come from real specs. A rule chooses them, so that nobody does:
//
//  1. The specs of the public archive are taken in the order of the SHA-256 of their file names.
//  2. A spec offers its first list operation, in the order of the paths, that is in a size class.
//  3. Each size class takes the first two offers that ogen can generate.
//
// The first of each class is "tuned": profile the codec on those. The second is "untuned": it shows
// what a user can expect, and only as long as nobody profiles it.

// sizeClasses are the bounds of five classes, by the fields that a row declares at any depth.
var sizeClasses = []int{4, 8, 12, 20, 32, 64}

func corpusRows(archives string) (rows []row) {
	chosen := sync.OnceValue(func() [2][]*realList { return chooseLists(archives) })
	for set, setName := range []string{"tuned", "untuned"} {
		for _, size := range []struct {
			name            string
			rows, maxRounds int
			target          float64
		}{{"1,000", 1e3, 0, 2.5}, {"100,000", 1e5, slowRounds, 3.5}} {
			name := fmt.Sprintf("Get %s rows, %s", size.name, setName)
			rows = append(rows, row{name: name, lines: []line{{metric: elapsed, target: size.target}}, parts: func() (parts []row) {
				for _, l := range chosen()[set] {
					parts = append(parts, row{
						name:  fmt.Sprintf("%s: %s, %d fields", name, l.name, l.fields),
						lines: []line{{metric: elapsed}},
						start: func() workload { return l.workload(l.body(size.rows)) },
						tools: 2, maxRounds: size.maxRounds,
					})
				}
				return parts
			}})
		}
	}
	return rows
}

// A realList is a response that is a list of objects, or an object that has exactly one such list.
type realList struct {
	listSpec
	key    string // the field that holds the list, or ""
	row    node
	fields int
}

// chooseLists returns the tuned and the untuned lists, with their callers built.
func chooseLists(archives string) (chosen [2][]*realList) {
	specs := must(corpus.Unpack(archives, "public"))
	slices.SortFunc(specs, func(a, b corpus.Spec) int {
		x, y := sha256.Sum256([]byte(filepath.Base(a.File))), sha256.Sum256([]byte(filepath.Base(b.File)))
		return bytes.Compare(x[:], y[:])
	})
	var offers []*realList
	for _, spec := range specs {
		if l := firstList(spec.File); l != nil {
			offers = append(offers, l)
		}
	}
	for class := range len(sizeClasses) - 1 {
		set := 0
		for _, l := range offers {
			if set < len(chosen) && l.fields >= sizeClasses[class] && l.fields < sizeClasses[class+1] && l.build(&tools[1]) == nil {
				check(l.build(&tools[0]))
				chosen[set] = append(chosen[set], l)
				set++
			}
		}
		if set < len(chosen) {
			log.Fatalf("the corpus has too few lists whose rows have about %d fields", sizeClasses[class])
		}
	}
	return chosen
}

// firstList returns nil if the spec has no list operation in any size class.
func firstList(file string) *realList {
	s := listSpec{name: strings.TrimSuffix(filepath.Base(file), ".json")}
	check(json.Unmarshal(must(os.ReadFile(file)), &s.whole))
	for _, path := range sortedKeys(at(s.whole, "paths")) {
		s.response = at(s.resolve(at(s.whole, "paths", path, "get", "responses", "200")), "content", "application/json", "schema")
		var lists []*realList
		add := func(key string, schema node) {
			if row := s.flatten(at(s.flatten(schema), "items")); row["properties"] != nil {
				lists = append(lists, &realList{s, key, row, s.countFields(row, 0)})
			}
		}
		add("", s.response)
		properties := at(s.flatten(s.response), "properties")
		for key := range properties {
			add(key, at(properties, key))
		}
		if len(lists) == 1 && lists[0].fields >= sizeClasses[0] && lists[0].fields < slices.Max(sizeClasses) {
			return lists[0]
		}
	}
	return nil
}

func (s *listSpec) countFields(schema node, depth int) (count int) {
	if schema == nil || depth > maxNesting {
		return 0
	}
	schema = s.flatten(schema)
	for name := range at(schema, "properties") {
		count += 1 + s.countFields(at(schema, "properties", name), depth+1)
	}
	return count + s.countFields(at(schema, "items"), depth+1)
}

// body returns a response with n rows, which is the same in every run.
func (l *realList) body(n int) []byte {
	row := l.objectFiller(l.row, 0, nil)
	fill := func(b []byte, r *rand.Rand) []byte { return row.list(b, r, n) }
	if l.key != "" {
		fill = l.objectFiller(l.flatten(l.response), 0, map[string]filler{l.key: fill})
	}
	return fill(nil, rand.New(rand.NewPCG(1, 2)))
}
