package oracle

import (
	"flag"
	"fmt"
	"os"
	"strings"
)

// Main is the main function of the program that links the clients. It exits with 1 on a
// disagreement.
func Main(subjects []Subject) {
	var opts Options
	flag.Uint64Var(&opts.Seed, "seed", 1, "the seed of the random values")
	flag.IntVar(&opts.Rounds, "rounds", 4, "the `number` of random values for each request and response")
	only := flag.String("only", "", "check only the specs whose file name holds this `text`")
	verbose := flag.Bool("v", false, "print the findings that the rules explain")
	flag.Parse()

	var report Report
	for _, s := range subjects {
		if !strings.Contains(s.File, *only) {
			continue
		}
		if err := Check(s, opts, &report); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	report.Print(os.Stdout, *verbose)
	if report.Disagreements() != nil {
		os.Exit(1)
	}
}
