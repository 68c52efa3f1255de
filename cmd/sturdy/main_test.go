package main

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sturdy": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace, "resave": resave, "mtime": mtime},
	})
}

// exits CODE ARGS... runs sturdy and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("sturdy", args[1:]...); err != nil {
		got = err.Error()[len("exit status "):]
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := []byte(ts.ReadFile(args[0]))
	if !bytes.Contains(text, []byte(args[1])) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), bytes.Replace(text, []byte(args[1]), []byte(args[2]), 1), 0o666))
}

// resave crlf|utf16 FILES... saves files as Windows would.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args[1:] {
		text := bytes.ReplaceAll([]byte(ts.ReadFile(name)), []byte("\n"), []byte("\r\n"))
		if args[0] == "utf16" {
			var err error
			text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
			ts.Check(err)
		}
		ts.Check(os.WriteFile(ts.MkAbs(name), text, 0o666))
	}
}

// mtime set|kept FILE sets an old modification time, or checks that the file still has it.
func mtime(ts *testscript.TestScript, negated bool, args []string) {
	old := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	if args[0] == "set" {
		ts.Check(os.Chtimes(ts.MkAbs(args[1]), old, old))
		return
	}
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if info.ModTime().Equal(old) == negated {
		ts.Fatalf("%s was last written at %v", args[1], info.ModTime())
	}
}
