package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/diag"
)

func TestInheritanceThatMultipliesMembersIsRefused(t *testing.T) {
	var members, subtypes strings.Builder
	for i := range 600 {
		fmt.Fprintf(&members, "p%d: {},", i)
		fmt.Fprintf(&subtypes, ", S%d: {allOf: [{@Base}]}", i)
	}
	_, found := example{schemas: "Base: {properties: {" + members.String() + "}}" + subtypes.String()}.lower(t)
	if len(found) != 1 || found[0].Severity != diag.Error || !strings.Contains(found[0].Message, "which is the limit") {
		t.Errorf("got %v, want one error that names the limit", found)
	}
}
