// Command check generates, compiles and vets a client for every description in
// the named archives, and fails on any shortfall. Run it from the module's root:
//
//	go run ./internal/corpus/check -from ../shared/corpus plant public
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	from := flag.String("from", "", "the `folder` that holds the archives")
	vet := flag.Bool("vet", true, "run go vet on the clients")
	flag.Parse()
	if *from == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: check -from FOLDER [-vet=false] ARCHIVE...")
		os.Exit(2)
	}
	var shortfalls error
	for _, name := range flag.Args() {
		var t tally
		shortfalls = errors.Join(shortfalls, t.archive(*from, name, *vet))
		fmt.Printf("%s: %s\n", name, &t)
	}
	if shortfalls != nil {
		fmt.Fprintln(os.Stderr, shortfalls)
		os.Exit(1)
	}
}
