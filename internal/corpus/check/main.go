// Command check generates, compiles and vets a client for every spec in
// the named archives, and fails if one misses a target. Run it from the module's root:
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
	from := flag.String("from", "", "the `directory` that holds the archives")
	vet := flag.Bool("vet", true, "run go vet on the clients")
	flag.Parse()
	if *from == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: check -from DIR [-vet=false] ARCHIVE...")
		os.Exit(2)
	}
	var failures error
	for _, name := range flag.Args() {
		var t stats
		failures = errors.Join(failures, t.checkArchive(*from, name, *vet))
		fmt.Printf("%s: %s\n", name, &t)
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		os.Exit(1)
	}
}
