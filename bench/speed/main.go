//go:build linux

// Command speed times sturdy beside ogen and oapi-codegen, and prints the table of
// docs/performance.md. It needs Linux, for the peak memory of a process.
//
//	go run ./speed -from DIR [-rows REGEXP] [-rounds N]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"regexp"
	"slices"
)

// A row is one piece of work, which each tool does once a round.
type row struct {
	name  string
	lines []line
	// start prepares the work. It is deferred so that a row that is not selected costs nothing.
	start func() workload
	// parts replaces start in a row that gives the geometric mean of other rows' ratios.
	parts func() []row
	// maxRounds is set for long work.
	maxRounds int
	// tools is how many of the tools take part, if not all. The first is sturdy, and the second ogen.
	tools int
}

// A workload does the work once. It returns nil if the tool cannot do it.
type workload func(t *tool, round int) figures

func main() {
	archives := flag.String("from", "", "the `directory` of the corpus archives; without it no spec is timed")
	pick := flag.String("rows", "", "run only the rows that match this `regexp`")
	rounds := flag.Int("rounds", 15, "how many times each tool does each piece of work")
	flag.Parse()
	picked := must(regexp.Compile(*pick))

	rows := slices.Concat(callRows(), formatRows(), decodingRows(), listRows(), connectorRows(), probeRows(), []row{regenerateRow()})
	if *archives != "" {
		from := must(filepath.Abs(*archives)) // the working directory changes
		rows = slices.Concat(generateRows(from), metadataRows(from), corpusRows(from), rows, []row{graphRow(from)})
	}
	enterWorkspace()
	fmt.Print(tableHead)
	for _, r := range rows {
		switch {
		case !picked.MatchString(r.name):
		case r.parts != nil:
			r.runParts(*rounds)
		default:
			r.run(*rounds)
		}
	}
}

const slowRounds = 3

func slow(r row) row {
	r.maxRounds = slowRounds
	return r
}

func (r row) runParts(rounds int) {
	parts, product := r.parts(), 1.0
	for _, part := range parts {
		product *= part.run(rounds)
	}
	r.lines[0].printRatio([]string{r.name + ": geometric mean", "", "", ""}, math.Pow(product, 1/float64(len(parts))))
}

// run interleaves the tools, and rotates which one goes first. It returns the last line's ratio.
func (r row) run(rounds int) (ratio float64) {
	try, results := r.start(), make([][]figures, cmp.Or(r.tools, len(tools)))
	for round := range min(rounds, cmp.Or(r.maxRounds, rounds)) {
		for n := range results {
			if i := (round + n) % len(results); round == 0 || results[i] != nil {
				if f := try(&tools[i], round); f != nil {
					results[i] = append(results[i], f)
				}
			}
		}
	}
	for _, l := range r.lines {
		ratio = l.print(r.name, results)
	}
	return ratio
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
