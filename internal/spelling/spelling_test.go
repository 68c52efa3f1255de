package spelling

import "testing"

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	known := []string{"Samples", "Sample", "Tag", "x", "AttemptTimeoutMs"}
	for name, want := range map[string]string{
		"Smaple": "Sample", "SAMPLES": "Samples", "tags": "Tag", "attempt_timeout": "AttemptTimeoutMs", "Event": "", "y": "", "": "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Suggest(name, known); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
