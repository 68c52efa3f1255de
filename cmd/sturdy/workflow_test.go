//go:build corpus

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var workflowBlock = regexp.MustCompile("(?s)```yaml\n(# .github/workflows/.*?)```")

func TestWorkflowInTheDocsPassesActionlint(t *testing.T) {
	workflow := workflowBlock.FindStringSubmatch(contentOf(t, "../../docs/how-to/regenerate.md"))
	if workflow == nil {
		t.Fatal("the page has no workflow")
	}
	actionlint := exec.Command("actionlint", "-")
	actionlint.Stdin = strings.NewReader(workflow[1])
	if out, err := actionlint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}

	// actionlint does not know sturdy's flags.
	_, command, _ := strings.Cut(workflow[1], "go tool sturdy check ")
	command, _, _ = strings.Cut(command, ">>")
	args := strings.Fields(strings.NewReplacer(`"$FAIL_ON"`, "breaking", "\\\n", "").Replace(command))
	if err := checkCommand().ParseFlags(args); err != nil || len(args) == 0 {
		t.Errorf("the workflow runs sturdy check with %q: %v", args, err)
	}
}
