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
	slow  bool // a slow row runs for at most slowRounds
	once  bool // it has a single round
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
	if *archives != "" {
		*archives = must(filepath.Abs(*archives)) // the working directory changes
	}

	rows := append(callRows(), listRows()...)
	rows = append(rows, formatRows()...)
	if *archives != "" {
		rows = slices.Concat(generateRows(*archives), metadataRows(*archives), rows)
	}
	rows = append(rows, connectorRows()...)
	rows = append(rows, probeRows()...)
	enterWorkspace()
	fmt.Print(tableHead)
	for _, r := range rows {
		if picked.MatchString(r.name) {
			r.run(*rounds)
		}
	}
	runLargeRows(*archives, picked)
}

func slow(r row) row {
	r.slow = true
	return r
}

// run interleaves the tools, and rotates which one goes first.
func (r row) run(rounds int) {
	if r.slow {
		rounds = min(rounds, slowRounds)
	}
	if r.once {
		rounds = 1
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
		l.print(r.name, results)
	}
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
