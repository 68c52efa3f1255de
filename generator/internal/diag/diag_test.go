package diag

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWarningsOfOneKindAreGroupedAndErrorsAreNot(t *testing.T) {
	var l List
	l.Warnf(Position{"a.yaml", 10, 1}, "type %q is odd", "long")
	l.Warnf(Position{"a.yaml", 9, 3}, "type %q is odd", "int")
	l.Warnf(Position{"a.yaml", 9, 3}, "type %q is odd", "int")
	if l.Failed() {
		t.Error("warnings count as a failure")
	}
	l.Errorf(Position{File: "b.yaml"}, "%q is missing", "y")
	l.Errorf(Position{"a.yaml", 9, 2}, "%q is missing", "x")
	var got []string
	for _, d := range l.Grouped() {
		got = append(got, d.Error())
	}
	want := []string{
		`a.yaml:9:2: error: "x" is missing`,
		`a.yaml:9:3: warning: type "int" is odd (and 1 more like it, next at a.yaml:10:1; --warnings all lists them)`,
		`b.yaml: error: "y" is missing`,
	}
	if !slices.Equal(got, want) || !l.Failed() {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUngroupedWarningsKeepTheirOwnMessages(t *testing.T) {
	var l List
	l.Warnf(Position{"a.yaml", 3, 1}, "type %q is odd", "long")
	l.Warnf(Position{"a.yaml", 2, 1}, "the path is odd")
	l.Warnf(Position{"a.yaml", 1, 1}, "type %q is odd", "int")
	var got []string
	for _, d := range Ungrouped(l.Grouped()) {
		got = append(got, d.Error())
	}
	want := []string{
		`a.yaml:1:1: warning: type "int" is odd`,
		`a.yaml:2:1: warning: the path is odd`,
		`a.yaml:3:1: warning: type "long" is odd`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADiagnosticIsOnePrintableLine(t *testing.T) {
	got := Errorf(Position{File: "a\n.yaml"}, "°C\r\x1b[2J\u202e").Error()
	if want := `a\n.yaml: error: °C\r\x1b[2J\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALongMessageKeepsItsStartAndItsEnd(t *testing.T) {
	got := Errorf(Position{File: "a"}, "name %s is odd; rename it", strings.Repeat("é", 100_000)).Error()
	if len(got) > 1000 || !utf8.ValidString(got) || !strings.HasPrefix(got, "a: error: name é") || !strings.HasSuffix(got, "é is odd; rename it") {
		t.Errorf("got %.2000s", got)
	}
}
