package redact

import "testing"

func FuzzNamedHidesAllThatItsPatternMatches(f *testing.F) {
	for _, seed := range []string{
		"Password=a", "passwd:a", "PWD=a", `"ſecret": "a"`, "to\u212aen=a", "apiKey=a", "api-key=a", "api_key=a",
		"Authorization: Bearer a", "Cookie: a=b", "\xfftoken=a", "name=a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := Named(text), named().ReplaceAllString(text, "$1$2$3$4"+Hidden); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	})
}
