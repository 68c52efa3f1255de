//go:build linux

// Command speed times sturdy beside ogen and oapi-codegen, and prints the table of
// docs/performance.md. It needs Linux, for the peak memory of a process.
//
//	go run ./speed -from DIR [-rows REGEXP] [-rounds N]
package main

import (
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
	// parts replaces start in a row that gives the geometric mean of other rows' ratios.
	parts func() []row
	// start prepares the work. It is deferred so that a row that is not selected costs nothing.
	start func() workload
	slow  bool // a slow row runs for at most slowRounds
}

const slowRounds = 3

// A workload does the work once. It returns nil if the tool cannot do it.
type workload func(t *tool, round int) figures

func main() {
	archives := flag.String("from", "", "the `directory` of the corpus archives; without it no spec is timed")
	pick := flag.String("rows", "", "run only the rows that match this `regexp`")
	rounds := flag.Int("rounds", 15, "how many times each tool does each piece of work")
	flag.Parse()
	picked := must(regexp.Compile(*pick))

	rows := slices.Concat(callRows(), decodingRows(), listRows())
	if *archives != "" {
		from := must(filepath.Abs(*archives))
		rows = slices.Concat(generateRows(from), corpusRows(from), rows)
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

func slow(r row) row {
	r.slow = true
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
	if r.slow {
		rounds = min(rounds, slowRounds)
	}
	try, results := r.start(), make([][]figures, len(tools))
	for round := range rounds {
		for n := range tools {
			if i := (round + n) % len(tools); round == 0 || results[i] != nil {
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
