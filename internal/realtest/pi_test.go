//go:build real

package realtest

import "testing"

func TestPIListsAreReadWholeWithNoConfiguration(t *testing.T) {
	generate(t, "pi", plantSpec(t, "piwebapi.swagger.json")).runSuite(t)
}
