package edm

import (
	"regexp"
	"testing"
)

func TestLiteralsHaveTheFormsOfEachVersion(t *testing.T) {
	for _, c := range []struct{ edmType, text, v2, v4 string }{
		{"String", "O'Neil", "'O''Neil'", "'O''Neil'"},
		{"Boolean", "true", "true", "true"},
		{"Byte", "255", "255", "255"},
		{"Int64", "-1", "-1L", "-1"},
		{"Decimal", "1.25e-3", "0.00125M", "0.00125"},
		{"Double", "1e+21", "1e+21d", "1e+21"},
		{"Single", "2.5", "2.5f", "2.5"},
		{"Double", "-Infinity", "-INF", "-INF"},
		{"Binary", "+/8=", "binary'FBFF'", "binary'-_8='"},
		{"DateTimeOffset", "2024-03-01T11:00:00.123456789+01:00", "datetimeoffset'2024-03-01T10:00:00.1234567Z'", "2024-03-01T10:00:00.123456789Z"},
		{"plant.Color", "Red,Blue", "'Red,Blue'", "plant.Color'Red,Blue'"},
	} {
		for version, want := range map[Version]string{V2: c.v2, V4: c.v4} {
			if got, err := ParseType(c.edmType).Literal(version, c.text); got != want {
				t.Errorf("%s %s in version %d: got %s and %v, want %s", c.edmType, c.text, version, got, err, want)
			}
		}
	}
}

// oneToken matches a quoted literal, or a bare one with nothing that separates tokens.
var oneToken = regexp.MustCompile(`^([\w.]*'([^']|'')*'|[-+\w.:]+)$`)

func FuzzLiteralIsOneTokenOrAnError(f *testing.F) {
	for _, text := range []string{"1", "' or ''='", "1 or true", "1\n", "PT1S' or '", "2024-03-01T00:00:00Z", "1e999", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"String", "Int64", "Decimal", "Double", "Guid", "Date", "DateTime", "Time", "TimeOfDay", "Binary", "Untyped", "a.B"} {
			for _, version := range []Version{V2, V4} {
				if literal, err := ParseType(name).Literal(version, text); err == nil && !oneToken.MatchString(literal) {
					t.Errorf("%q as %s gives %q", text, name, literal)
				}
			}
		}
	})
}
