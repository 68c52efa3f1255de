package console

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

func FuzzWhatIsAcceptedIsInRangeAndIsWhatWasTyped(f *testing.F) {
	for _, typed := range []string{"3", " 0.001", ".5", "120", "1.0005", "1,5", "NaN", "-0", "1e2", "yes"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		checkFields(t, httpFields, typed)
		checkFields(t, retryFields[1:], typed)
	})
}

func checkFields[S any](t *testing.T, fields []field[S], typed string) {
	for _, f := range fields {
		var s S
		if f.set(&s, typed) != "" {
			continue
		}
		settingsfile.CheckRanges(s, func(key, problem string) { t.Errorf("%q was accepted as %s: %s", typed, key, problem) })
		if want, err := strconv.ParseFloat(strings.TrimSpace(typed), 64); err != nil || f.text(s) != decimal(want) {
			t.Errorf("%q became %s in %s", typed, f.text(s), f.Key)
		}
	}
}
