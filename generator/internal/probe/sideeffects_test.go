package probe

import (
	"testing"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func TestRowsOfAViewWithParametersAreNotTakenForACommand(t *testing.T) {
	for path, want := range map[string]string{"/Stock({Plant})/Set": "", "/valves/{id}/Set": "set", "/Valves({id})/Reset": "reset"} {
		if got := SuggestsChange(&model.Operation{Path: path}); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
