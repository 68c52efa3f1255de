//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/corpus"
)

// metadataRows generate from OData $metadata, which the other tools do not read.
func metadataRows(archives string) []row {
	on := func(name, document string, limit float64, prepare func(file string) string) row {
		lines := []line{{metric: elapsed, limit: limit}, {metric: peak}}
		return slow(row{name: name, lines: lines, tools: 1, start: func() workload {
			all := must(corpus.Unpack(archives, "metadata"))
			file := prepare(all[slices.IndexFunc(all, func(s corpus.Spec) bool { return filepath.Base(s.File) == document })].File)
			return func(t *tool, _ int) figures { return must(measure(t.generate(file, emptyDir(client)))) }
		}})
	}
	const products = "v2-md-c-product-maintain-srv.xml"
	unchanged := func(file string) string { return file }
	return []row{
		on("Generate from $metadata, 14 entity sets", "v2-gwsample-basic.xml", 0, unchanged),
		on("Generate from $metadata, 345 entity sets", products, 3, unchanged),
		on("Generate from $metadata, 3,450 entity sets", products, 0, tenfoldMetadata),
	}
}

// tenfoldMetadata writes a document with nine renamed copies of each type, association, entity set,
// function and annotation. The original has one schema, and is of version 2.
func tenfoldMetadata(file string) string {
	text := string(must(os.ReadFile(file)))
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`<(?:EntityType|ComplexType|Association|EntitySet|AssociationSet|FunctionImport) Name="(\w+)"`)
	for _, match := range declaration.FindAllStringSubmatch(text, -1) {
		declared[match[1]] = true
	}
	quoted, word := regexp.MustCompile(`="[^"]*"`), regexp.MustCompile(`\w+`)
	renamed := func(part, prefix string) string {
		return quoted.ReplaceAllStringFunc(part, func(value string) string {
			return word.ReplaceAllStringFunc(value, func(name string) string {
				if declared[name] {
					return prefix + name
				}
				return name
			})
		})
	}
	// The odd parts are kept once. The even ones are the types, the container's members and the annotations.
	parts := regexp.MustCompile(`(?s)^(.*?<Schema [^>]*>)(.*?)(<EntityContainer [^>]*>)(.*?)(</EntityContainer>)(.*?)(</Schema>.*)$`).FindStringSubmatch(text)
	var whole strings.Builder
	for i := 1; i < len(parts); i++ {
		if whole.WriteString(parts[i]); i%2 == 0 {
			for prefix := range strings.FieldsSeq("Bb Cc Dd Ee Ff Gg Hh Ii Jj") {
				whole.WriteString(renamed(parts[i], prefix))
			}
		}
	}
	name := workspace + "/tenfold.xml"
	check(os.WriteFile(name, []byte(whole.String()), 0o666))
	return name
}
