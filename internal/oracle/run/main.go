// Command run generates the clients of the named archives, links them into one
// program with package oracle, and runs that. An archive named as public/4 gives
// every fourth spec. Run it from the module's root:
//
//	go run ./internal/oracle/run -from ../shared/corpus plant public/4 -- -seed 7
//
// What follows "--" goes to the program: see [oracle.Main].
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/internal/corpus"
)

const (
	module  = "github.com/sturdy/sturdy/"
	oracle  = module + "internal/oracle"
	program = corpus.Cache + "/oracle/main.go"
)

func main() {
	from := flag.String("from", "", "the `directory` that holds the archives")
	flag.Parse()
	archives, passed := flag.Args(), []string(nil)
	if i := slices.Index(archives, "--"); i >= 0 {
		archives, passed = archives[:i], archives[i+1:]
	}
	if *from == "" || len(archives) == 0 {
		fmt.Fprintln(os.Stderr, "usage: run -from DIR ARCHIVE[/N]... [-- -seed N -rounds N -only TEXT -v]")
		os.Exit(2)
	}
	err := link(*from, archives)
	if err == nil {
		err = corpus.Go(append([]string{"run", program}, passed...)...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// link generates the clients, and a program that imports them all.
func link(directory string, archives []string) error {
	var subjects []jen.Code
	for _, archive := range archives {
		name, every, _ := strings.Cut(archive, "/")
		step, err := strconv.Atoi(cmp.Or(every, "1"))
		if err != nil || step < 1 {
			return fmt.Errorf("%s: a number above 0 must follow the slash", archive)
		}
		all, err := corpus.Unpack(directory, name)
		if err != nil {
			return err
		}
		for group := range slices.Chunk(all, step) {
			code, err := subject(group[0])
			if err != nil {
				return err
			}
			subjects = append(subjects, code)
		}
	}
	f := jen.NewFile("main")
	f.Var().Id("subjects").Op("=").Index().Qual(oracle, "Subject").Values(subjects...)
	f.Func().Id("main").Params().Block(jen.Qual(oracle, "Main").Call(jen.Id("subjects")))
	if err := os.MkdirAll(path.Dir(program), 0o777); err != nil {
		return err
	}
	return f.Save(program)
}

func subject(s corpus.Spec) (jen.Code, error) {
	client, _, err := s.Generate()
	if err != nil {
		return nil, err
	}
	var methods []jen.Code
	for _, op := range client.Operations {
		declared, _ := corpus.DeclaredPath(op)
		operation := jen.Op("*").Qual(module+"runtime/source", "Operation")
		descriptor := jen.Parens(operation).Call(jen.Op("&").Qual(module+s.Dir, op.Descriptor.Name))
		methods = append(methods, jen.Line().Values(descriptor, jen.Lit(declared)))
	}
	return jen.Line().Values(jen.Lit(s.File), jen.Qual(module+s.Dir, "New"), jen.Index().Qual(oracle, "Method").Values(methods...)), nil
}
