// Package oracle checks compiled clients against kin-openapi's reading of their specs. It builds
// requests from random valid values and has openapi3filter validate them. It also sends the client
// random valid responses and the specs' examples, which must be decoded without loss. All traffic
// stays in memory.
//
// It imports no part of the generator, because the generator's reading of the spec is what it tests.
package oracle

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"reflect"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/runtime/source"
)

// Subject is a compiled client and the spec file that it was generated from.
type Subject struct {
	File string
	// New is the client's constructor.
	New     any
	Methods []Method
}

// Method is a method of a client, and the operation that it calls.
type Method struct {
	Descriptor *source.Operation
	// Path is the operation's path, as the spec spells it.
	Path string
}

// Options say how much to check.
type Options struct {
	Seed uint64
	// Rounds is the number of random values for each request and each response.
	Rounds int
}

// Check tests every method of a client. A method's random values depend only on the options, and not
// on which other clients and methods are checked.
func Check(s Subject, opts Options, report *Report) error {
	data, err := os.ReadFile(s.File)
	if err != nil {
		return err
	}
	doc, err := load(data)
	if err != nil {
		report.add(finding{where: s.File, stage: stageLoad, err: fmt.Errorf("%w: %w", errNeedsRepair, err)})
		if doc, err = load(repaired(data)); err != nil {
			report.add(finding{where: s.File, stage: stageLoad, err: fmt.Errorf("%w: %w", errUnreadable, err)})
			return nil
		}
	}
	c, err := connect(s)
	if err != nil {
		return fmt.Errorf("%s: %w", s.File, err)
	}
	defer c.Close()
	report.count(countSpecs)
	for _, m := range s.Methods {
		where, verb := s.File+": "+m.Descriptor.Name, m.Descriptor.Method
		item := doc.Paths.Map()[m.Path]
		if item == nil || item.GetOperation(verb) == nil {
			report.add(finding{where: where, stage: stageLoad, err: fmt.Errorf("the spec has no %s %s", verb, m.Path)})
			continue
		}
		hash := fnv.New64a()
		hash.Write([]byte(verb + m.Path))
		t := &methodCheck{
			Method: m, where: where, doc: doc, item: item, operation: item.GetOperation(verb),
			client: c, method: c.value.MethodByName(m.Descriptor.Name),
			random: rand.New(rand.NewPCG(opts.Seed, hash.Sum64())), rounds: opts.Rounds, report: report,
		}
		report.count(countMethods)
		if params, accept, ok := t.checkRequests(); ok {
			report.count(countCalled)
			t.checkResponses(params, accept)
		}
	}
	return nil
}

// A methodCheck is the state of checking one method.
type methodCheck struct {
	Method
	where     string
	doc       *document
	item      *openapi3.PathItem
	operation *openapi3.Operation
	client    *client
	method    reflect.Value
	random    *rand.Rand
	rounds    int
	report    *Report
}

// record adds a finding to the report if err is set, and reports whether err is nil.
func (t *methodCheck) record(about finding, s stage, err error) bool {
	if err != nil {
		about.where, about.check, about.stage, about.err = t.where, t, s, err
		t.report.add(about)
	}
	return err == nil
}
