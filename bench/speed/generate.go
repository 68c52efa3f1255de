//go:build linux

package main

import (
	"crypto/rand"
	"encoding/json"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sturdy/sturdy/internal/corpus"
)

func generateRows(archives string) []row {
	unpacked := sync.OnceValue(func() []corpus.Spec {
		return append(must(corpus.Unpack(archives, "plant")), must(corpus.Unpack(archives, "large"))...)
	})
	find := func(name string) func() string {
		return func() string {
			all := unpacked()
			return all[slices.IndexFunc(all, func(d corpus.Spec) bool { return filepath.Base(d.File) == name })].File
		}
	}
	on := func(name string, lines []line, spec func() string, work func(t *tool, spec string, round int) figures) row {
		return row{name: name, lines: lines, start: func() workload {
			file := spec()
			return func(t *tool, round int) figures { return work(t, file, round) }
		}}
	}
	pi, twice := find("piwebapi-3.0.json"), []line{{metric: elapsed, target: 2}, {metric: peak, target: 1}}
	return []row{
		on("Generate PI", append(twice, line{metric: codeLines, target: 5}), pi, generate),
		slow(on("Generate and compile PI", []line{{metric: elapsed, target: 5}}, pi, compile)),
		slow(on("Check that PI's client is current", twice[:1], pi, verify)),
		slow(on("Generate InfluxDB", twice, find("influxdb-oss2.yml"), generate)),
		slow(on("Generate Stripe", twice, find("stripe.json"), generate)),
		slow(on("Generate Kubernetes", twice, find("kubernetes.json"), generate)),
		slow(on("Generate PI ten times over", twice, func() string { return tenfold(pi()) }, generate)),
	}
}

const client = "client" // the directory in the workspace

func generate(t *tool, spec string, _ int) figures {
	dir := emptyDir(client)
	f, err := measure(t.generate(spec, dir))
	if err != nil && t != &tools[0] {
		return nil
	}
	check(err)
	f[codeLines] = countCode(dir)
	return f
}

// compile times the generated package alone: what it imports is in the build cache.
func compile(t *tool, spec string, round int) figures {
	f := generate(t, spec, round)
	if round == 0 {
		check(run(build("./" + client)))
	}
	check(os.WriteFile(filepath.Join(workspace, client, "uncached.go"), []byte("package api // "+rand.Text()), 0o666))
	f[elapsed] += must(measure(build("./" + client)))[elapsed]
	return f
}

// verify times "sturdy check". The other generators have no such command, so they generate again.
func verify(t *tool, spec string, round int) figures {
	f := generate(t, spec, round)
	if t != &tools[0] {
		return f
	}
	cmd := t.generate(spec, filepath.Join(workspace, client))
	cmd.Args[1] = "check"
	return must(measure(cmd))
}

func measure(cmd *exec.Cmd) (figures, error) {
	// A child process inherits its parent's peak memory, so reset the parent's first.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	start := time.Now()
	if err := run(cmd); err != nil {
		return nil, err
	}
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return figures{elapsed: time.Since(start).Seconds(), peak: 1024 * float64(usage.Maxrss)}, nil
}

// countCode counts the lines on which a token begins.
func countCode(dir string) (lines float64) {
	for _, name := range must(filepath.Glob(dir + "/*.go")) {
		text := must(os.ReadFile(name))
		file := token.NewFileSet().AddFile(name, -1, len(text))
		var s scanner.Scanner
		s.Init(file, text, nil, 0)
		for last := 0; ; {
			at, kind, _ := s.Scan()
			if kind == token.EOF {
				break
			}
			if line := file.Line(at); line != last {
				lines, last = lines+1, line
			}
		}
	}
	return lines
}

// tenfold writes a spec with nine renamed copies of each path and component.
func tenfold(spec string) string {
	text := must(os.ReadFile(spec))
	var whole map[string]any
	check(json.Unmarshal(text, &whole))
	components := whole["components"].(map[string]any)
	names := regexp.MustCompile(`"operationId":\s*"|"#/components/\w+/`)
	for prefix := range strings.FieldsSeq("Bb Cc Dd Ee Ff Gg Hh Ii Jj") {
		var renamed struct {
			Paths      map[string]json.RawMessage
			Components map[string]map[string]json.RawMessage
		}
		check(json.Unmarshal(names.ReplaceAll(text, []byte("${0}"+prefix)), &renamed))
		for path, item := range renamed.Paths {
			whole["paths"].(map[string]any)["/"+prefix+path] = item
		}
		for kind, fields := range renamed.Components {
			for name, component := range fields {
				components[kind].(map[string]any)[prefix+name] = component
			}
		}
	}
	name := workspace + "/tenfold.json"
	check(os.WriteFile(name, must(json.Marshal(whole)), 0o666))
	return name
}
