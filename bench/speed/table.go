//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A metric is a quantity for which lower is better.
type metric struct {
	label string
	// Each unit is 1,000 times the one before it, and the first is worth base.
	units []string
	base  float64
}

var (
	timeUnits = []string{" ns", " µs", " ms", " s"}
	sizeUnits = []string{" B", " kB", " MB", " GB"}

	elapsed     = &metric{"", timeUnits, 1e-9}
	process     = &metric{": the whole process", timeUnits, 1e-9}
	peak        = &metric{": peak memory", sizeUnits, 1}
	allocated   = &metric{": bytes allocated", sizeUnits, 1}
	allocations = &metric{": allocations", []string{""}, 1}
	requests    = &metric{": requests", []string{""}, 1}
	growth      = &metric{": growth at ten times the size", []string{""}, 1}
	codeLines   = &metric{": lines of code", []string{""}, 1}
)

type figures map[*metric]float64

// A line of the table compares one of sturdy's metrics with that of the better of the other tools.
type line struct {
	*metric
	// target is the minimum wanted ratio, or 0.
	target float64
	// limit, in a row that has sturdy alone, is the most that its figure should be, or 0.
	limit float64
}

const tableHead = "| Work | sturdy | ogen | oapi-codegen | Ratio | Target |\n|---|--:|--:|--:|--:|--:|\n"

func (l line) print(name string, results [][]figures) (ratio float64) {
	cells, ratio := []string{name + l.label}, math.Inf(1)
	for i, rounds := range results {
		if rounds == nil {
			cells = append(cells, "fails")
			continue
		}
		if i > 0 {
			ratio = min(ratio, l.ratio(rounds, results[0]))
		}
		cells = append(cells, l.format(l.median(rounds)))
	}
	cells = append(cells, make([]string, len(tools)-len(results))...)
	if l.limit > 0 {
		printLine(append(cells, "", "at most "+l.format(l.limit)), l.median(results[0]) > l.limit)
	} else {
		l.printRatio(cells, ratio)
	}
	return ratio
}

func (l line) printRatio(cells []string, ratio float64) {
	shown, target := "", ""
	if !math.IsInf(ratio, 1) {
		shown = fmt.Sprintf("%.2f", ratio)
	}
	if l.target > 0 {
		target = fmt.Sprint(l.target)
	}
	printLine(append(cells, shown, target), ratio < l.target)
}

func printLine(cells []string, missed bool) {
	if missed {
		cells[len(cells)-1] += " **missed**"
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

// ratio pairs the figures of each round, since a machine's speed drifts between rounds.
func (m *metric) ratio(theirs, ours []figures) float64 {
	var ratios []figures
	for round, f := range theirs {
		ratios = append(ratios, figures{m: f[m] / ours[round][m]})
	}
	return m.median(ratios)
}

func (m *metric) median(rounds []figures) float64 {
	var values []float64
	for _, f := range rounds {
		values = append(values, f[m])
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// format gives three digits of a value with a unit, and all of a count.
func (m *metric) format(value float64) string {
	if len(m.units) == 1 {
		digits := strconv.Itoa(int(math.Round(value)))
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		return digits
	}
	unit := 0
	for value /= m.base; value >= 999.5 && unit < len(m.units)-1; unit++ {
		value /= 1000
	}
	return strings.TrimSuffix(fmt.Sprintf("%#.3g", value), ".") + m.units[unit]
}
