package connector

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
)

type versions struct{ program, sturdy string }

// buildVersions returns the versions that the go command has recorded in the program.
func buildVersions() versions {
	v := versions{"(unknown)", "(unknown)"}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return v
	}
	v.program = cmp.Or(info.Main.Version, v.program)
	for _, module := range append(info.Deps, &info.Main) {
		if strings.HasPrefix(reflect.TypeFor[Connector]().PkgPath(), module.Path+"/") {
			v.sturdy = cmp.Or(cmp.Or(module.Replace, module).Version, "(devel)")
		}
	}
	return v
}

// version is the command version.
func (p *program) version(context.Context) error {
	v := buildVersions()
	_, err := fmt.Fprintf(p.stdout, "%s %s\nsturdy %s\n%s %s/%s\n", p.name, v.program, v.sturdy, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
