package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var fenced = regexp.MustCompile("(?s)```(console|diff)\n(.*?)```")

// The tutorial's diff blocks are applied to its spec, and its console blocks run.
func TestTutorialShowsRealOutput(t *testing.T) {
	page, spec := contentOf(t, "../../docs/tutorial.md"), contentOf(t, "../../specs/abb-km/openapi.yaml")
	recording := contentOf(t, "../../specs/abb-km/plant.har")
	t.Chdir(t.TempDir())
	save(t, "plant.har", recording)
	commands := 0
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		if block[1] == "diff" {
			sides := map[byte]string{}
			for line := range strings.Lines(block[2]) {
				sides[line[0]] += line[1:]
			}
			spec = strings.Replace(spec, sides['-'], sides['+'], 1)
			continue
		}
		save(t, "km.yaml", spec)
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			if got := runCommand(t, command); strings.TrimSpace(got) != strings.TrimSpace(want) {
				t.Errorf("%s printed\n%s\nand the tutorial shows\n%s", command, got, want)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Error("the tutorial has no commands")
	}
}

func runCommand(t *testing.T, command string) string {
	words := strings.Fields(strings.TrimPrefix(command, "go tool "))
	switch words[0] {
	case "cp":
		save(t, words[2], contentOf(t, words[1]))
		return ""
	case "go": // generate, which runs the line in its file's directory
		_, line, _ := strings.Cut(contentOf(t, "km/generate.go"), "//go:generate ")
		t.Chdir("km")
		defer t.Chdir("..")
		return runCommand(t, line)
	}
	var out strings.Builder
	run(words[1:], &out, &out)
	return out.String()
}

func contentOf(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func save(t *testing.T, name, content string) {
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}
