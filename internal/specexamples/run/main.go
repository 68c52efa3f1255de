// Command run feeds each spec's own examples through "sturdy probe --har --write", compiles the
// corrected clients, and counts the examples that they read. Run it from the module's root:
//
//	go run ./internal/specexamples/run -from ../shared/corpus plant public
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/internal/corpus"
)

const (
	module = "github.com/sturdy/sturdy/"
	cache  = ".cache/examples"
)

// totals counts the corrections by their kind.
var totals = map[string]int{}

func main() {
	from := flag.String("from", "", "the `directory` that holds the archives")
	compile := flag.Bool("compile", true, "compile the clients; without that, only print what the probe could not correct")
	flag.Parse()
	var clients []jen.Code
	for _, archive := range flag.Args() {
		specs, err := corpus.Unpack(*from, archive)
		check(err)
		for _, s := range specs {
			if client := correct(s); client != nil {
				clients = append(clients, client)
			}
		}
	}
	if fmt.Printf("%d specs have examples; %v\n", len(clients), totals); *compile {
		f := jen.NewFile("main")
		const checker = module + "internal/specexamples"
		f.Func().Id("main").Params().Block(jen.Qual(checker, "Main").Call(jen.Index().Qual(checker, "Client").Values(clients...)))
		check(f.Save(cache + "/main.go"))
		check(corpus.Go("run", "-gcflags="+module+cache+"/...=-N -l", "-ldflags=-s -w", cache+"/main.go"))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// correct probes a spec's examples and generates its client. It returns a specexamples.Client, or
// nil if there are no examples.
func correct(s corpus.Spec) jen.Code {
	examples, err := s.Examples()
	if check(err); examples == nil {
		return nil
	}
	dir := path.Join(cache, path.Base(s.Dir))
	config, recording, list := dir+"/sturdy.yaml", dir+"/examples.har", dir+"/examples.json"
	spec, _ := filepath.Abs(s.File)
	data, _ := json.Marshal(examples)
	check(errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777), os.WriteFile(recording, harOf(examples), 0o666), os.WriteFile(list, data, 0o666),
		os.WriteFile(config, fmt.Appendf(nil, "spec: %q\npackage: api\n", spec), 0o666)))

	clients, _ := generator.LoadConfig(config)
	report, diagnostics, err := generator.Probe(context.Background(), clients[0], generator.ProbeOptions{HAR: []string{recording}})
	if check(err); report == nil {
		fmt.Println(s.File, "is left out:", diagnostics[0])
		return nil
	}
	check(generator.WriteCorrections(config, 0, report))
	count(s, report)

	clients, _ = generator.LoadConfig(config)
	result, diagnostics := generator.Generate(clients[0])
	if result == nil {
		log.Fatal(diagnostics)
	}
	check(result.Plan.Apply())
	descriptors := map[string][]jen.Code{}
	for _, op := range result.Client.Operations {
		declared, _ := corpus.DeclaredPath(op)
		descriptor := jen.Parens(jen.Op("*").Qual(module+"runtime/source", "Operation")).Call(jen.Op("&").Qual(module+dir, op.Descriptor.Name))
		descriptors[op.Method+" "+declared] = append(descriptors[op.Method+" "+declared], descriptor)
	}
	operations := jen.Dict{}
	for key, ops := range descriptors {
		operations[jen.Lit(key)] = jen.Values(ops...)
	}
	byKey := jen.Map(jen.String()).Index().Op("*").Qual(module+"runtime/source", "Operation").Values(operations)
	return jen.Line().Values(jen.Lit(path.Base(s.File)), jen.Qual(module+dir, "New"), byKey, jen.Lit(list))
}

func count(s corpus.Spec, report *generator.ProbeReport) {
	for _, c := range report.Corrections {
		if c.Value != "optional" && c.Value != "raw" {
			c.Value = "another type"
		}
		totals[c.Value]++
	}
	for _, m := range report.Mismatches {
		if !m.Corrected {
			fmt.Printf("%s: not corrected: %s: %.200s\n", path.Base(s.File), m.Subject, m.Problem)
		}
	}
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// harOf returns a recording of the examples, as a browser would have made it.
func harOf(examples []corpus.Example) []byte {
	type object = map[string]any
	var entries []object
	for _, e := range examples {
		method, template, _ := strings.Cut(e.Operation, " ")
		entries = append(entries, object{
			"request":  object{"method": method, "url": "https://examples.invalid/" + strings.TrimPrefix(placeholder.ReplaceAllString(template, "7"), "/")},
			"response": object{"status": e.Status, "content": object{"mimeType": e.Media, "text": e.Body}},
		})
	}
	data, _ := json.Marshal(object{"log": object{"version": "1.2", "entries": entries}})
	return data
}
