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

// A tool is a generator. Its caller is the program in testdata of the same name.
type tool struct {
	name, install string
	// arguments generate a client and nothing else, as package api in a folder.
	arguments func(description, folder string) []string
}

// tools has sturdy first.
var tools = []tool{
	{"sturdy", "./cmd/sturdy", func(description, folder string) []string {
		return []string{"generate", description, "--out", folder, "--package", "api"}
	}},
	{"ogen", "github.com/ogen-go/ogen/cmd/ogen@" + ogenVersion, func(description, folder string) []string {
		return []string{"-config", testdata + "/ogen.yaml", "-loglevel", "error", "-target", folder, "-package", "api", description}
	}},
	{"oapi-codegen", "github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0", func(description, folder string) []string {
		return []string{"-config", testdata + "/oapi-codegen.yaml", "-o", folder + "/api.go", description}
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
		folder := emptyFolder(t.name)
		check(os.CopyFS(folder, os.DirFS(testdata+"/"+t.name)))
		check(run(t.generate(testdata+"/shapes.yaml", emptyFolder(t.name+"/api"))))
		check(run(build("-o", "bin/call-"+t.name, "./"+t.name)))
	}
}

func (t *tool) generate(description, folder string) *exec.Cmd {
	return exec.Command(workspace+"/bin/"+t.name, t.arguments(description, folder)...)
}

// build adds to the workspace's go.mod what generated code imports.
func build(arguments ...string) *exec.Cmd {
	return exec.Command("go", append([]string{"build", "-C", workspace, "-mod=mod"}, arguments...)...)
}

func emptyFolder(name string) string {
	folder := filepath.Join(workspace, name)
	check(os.RemoveAll(folder))
	check(os.MkdirAll(folder, 0o777))
	return folder
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return nil
}
