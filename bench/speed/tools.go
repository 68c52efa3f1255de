//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The paths are relative to the repository's root.
const (
	workspace = ".cache/speed" // a module for all that is generated
	testdata  = "bench/speed/testdata"
)

// A tool is a client generator. The program that times its client is in testdata, under its name.
type tool struct {
	name, install string
	// arguments returns the command line that generates only a client, as package api in a directory.
	arguments func(spec, dir string) []string
}

// tools has sturdy first.
var tools = []tool{
	{"sturdy", "./cmd/sturdy", func(spec, dir string) []string {
		return []string{"generate", spec, "--out", dir, "--package", "api"}
	}},
	{"ogen", "github.com/ogen-go/ogen/cmd/ogen@" + ogenVersion, func(spec, dir string) []string {
		return []string{"-config", testdata + "/ogen.yaml", "-loglevel", "error", "-target", dir, "-package", "api", spec}
	}},
	{"oapi-codegen", "github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0", func(spec, dir string) []string {
		return []string{"-config", testdata + "/oapi-codegen.yaml", "-o", dir + "/api.go", spec}
	}},
}

const (
	ogenVersion = "v1.25.0"
	goMod       = `module clients

go 1.26.0

require (
	github.com/oapi-codegen/runtime v1.10.1
	github.com/ogen-go/ogen ` + ogenVersion + `
	github.com/sturdy/sturdy/bench v0.0.0
)

replace github.com/sturdy/sturdy => ../..

replace github.com/sturdy/sturdy/bench => ../../bench
`
)

// enterWorkspace moves from bench to the root, and builds the tools and their callers.
func enterWorkspace() {
	check(os.Chdir(".."))
	must(os.Stat(testdata))
	check(os.Setenv("GOBIN", must(filepath.Abs(workspace+"/bin"))))
	check(os.MkdirAll(workspace, 0o777))
	check(os.WriteFile(workspace+"/go.mod", []byte(goMod), 0o666))
	for _, t := range tools {
		check(run(exec.Command("go", "install", t.install)))
		dir := emptyDir(t.name)
		check(os.CopyFS(dir, os.DirFS(testdata+"/"+t.name)))
		check(run(t.generate(testdata+"/shapes.yaml", emptyDir(t.name+"/api"))))
		check(run(build("-o", "bin/call-"+t.name, "./"+t.name)))
	}
}

func (t *tool) generate(spec, dir string) *exec.Cmd {
	return exec.Command(workspace+"/bin/"+t.name, t.arguments(spec, dir)...)
}

// build returns a go build command that adds the generated code's imports to the workspace's go.mod.
func build(arguments ...string) *exec.Cmd {
	return exec.Command("go", append([]string{"build", "-C", workspace, "-mod=mod"}, arguments...)...)
}

func emptyDir(name string) string {
	dir := filepath.Join(workspace, name)
	check(os.RemoveAll(dir))
	check(os.MkdirAll(dir, 0o777))
	return dir
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return nil
}
