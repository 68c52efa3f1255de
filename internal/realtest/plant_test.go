//go:build corpus

package realtest

import (
	"testing"

	"github.com/sturdy/sturdy/internal/corpus"
)

func TestSAPLogsAreReadWholeWithNoConfiguration(t *testing.T) {
	generate(t, "cpi", plantSpec(t, "sap-cpi-mpl.json")).runSuite(t)
}

func TestCogniteListIsReadWithTheCursorInItsBody(t *testing.T) {
	generate(t, "cognite", plantSpec(t, "cognite.json")).runSuite(t)
}

func TestPIWithNoConfigurationHasAllItsOperationsAndPassesVet(t *testing.T) {
	pi := generate(t, "pi-unconfigured", plantSpec(t, "piwebapi.swagger.json"))
	operations := 0
	for _, op := range pi.Operations {
		if _, first := corpus.DeclaredPath(op); first {
			operations++
		}
	}
	if operations != 413 {
		t.Errorf("got %d operations, want 413", operations)
	}
	pi.run(t, "vet")
}
