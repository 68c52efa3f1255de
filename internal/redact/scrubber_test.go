package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

// starred writes each placeholder as a star.
func starred(text string) string { return placeholders().ReplaceAllString(text, "*") }

// documents maps each text to its scrubbed form, for a client whose secret is "p@ss w&rd/1".
var documents = map[string]string{
	`{"password": "a\"b", "pin_token": 1234, "isSecret": true, "token": null, "secret": ""}`:        `{"password": "*", "pin_token": 0, "isSecret": true, "token": null, "secret": ""}`,
	`{"token": "98765", "apiKeys": ["a", "b"], "pass\u0077ord": "c"}`:                               `{"token": "0", "apiKeys": ["*", "*"], "pass\u0077ord": "*"}`,
	`{"credentials": {"type": "basic", "value": "a", "until": "2026-01-01", "ttl": 60}}`:            `{"credentials": {"type": "basic", "value": "*", "until": "2026-01-01", "ttl": 60}}`,
	`[{"name": "DB_PASSWORD", "value": "a"}, {"name": "unit", "value": "kPa"}]`:                     `[{"name": "DB_PASSWORD", "value": "*"}, {"name": "unit", "value": "kPa"}]`,
	`{"key": "0123456789abcdef0123456789abcdef", "next": {"key": "PROJ-1"}}`:                        `{"key": "*", "next": {"key": "PROJ-1"}}`,
	`{"error": "p\u0040ss w&rd\/1 is wrong", "p@ss w&rd/1": 1}`:                                     `{"error": "* is wrong", "*": 1}`,
	`{"config": "{\"password\":\"a\",\"n\":1}"}`:                                                    `{"config": "{\"password\":\"*\",\"n\":1}"}`,
	`{"url": "https://u:p@files.test/a?sv=1\u0026sig=a%2Bb&X-Amz-Signature=c"}`:                     `{"url": "https://*@files.test/a?sv=1&sig=*&X-Amz-Signature=*"}`,
	"\ufeff{\"token\": \"a\"}\n{\"token\": \"cut":                                                   "\ufeff{\"token\": \"*\"}\n{\"token\": \"*",
	`<u><d:Password m:type="s">a b</d:Password><token>12</token><secret><![CDATA[<]]></secret></u>`: `<u><d:Password m:type="s">*</d:Password><token>0</token><secret><![CDATA[*]]></secret></u>`,
	`<input name="csrf_token" value="a"><input name="q" value="b"><a pwd='c'/>`:                     `<input name="csrf_token" value="*"><input name="q" value="b"><a pwd='*'/>`,
	`<a href="/x?a=1&amp;api_key=b">p@ss w&amp;rd/1</a>`:                                            `<a href="/x?a=1&amp;api_key=*">*</a>`,
	"Server=db;Password=a&b;Port=1":                                                                 "Server=db;Password=*;Port=1",
	"HTTP/1.1 200 OK\r\nSet-Cookie: a=b; c=d\r\nAuthorization: Basic YQ==\r\n":                      "HTTP/1.1 200 OK\r\nSet-Cookie: *\r\nAuthorization: *\r\n",
	"/a;jsessionid=AB12?to=%2Fb%3Faccess_token%3Dc%26d%3De&q=p%40ss+w%26rd%2F1":                     "/a;jsessionid=*?to=%2Fb%3Faccess_token%3D*%26d%3De&q=*",
	"got Bearer abcdefghijklmnop and eyJhbGciOiJub25lIn0.e30.c2ln.":                                 "got Bearer * and *.",
	"-----BEGIN PRIVATE KEY-----\nYQ==\n-----END PRIVATE KEY-----":                                  "-----BEGIN PRIVATE KEY-----*-----END PRIVATE KEY-----",
}

func TestScrubberHidesSecretsAndKeepsTheFormatAndTypes(t *testing.T) {
	for text, want := range documents {
		var s Scrubber
		s.Add("p@ss w&rd/1")
		expect.Equal(t, text, starred(s.Document(text)), want)
	}
}

func TestScrubberLeavesCursorsAndDataAsTheyAre(t *testing.T) {
	for _, text := range []string{
		`{"nextPageToken": "abc", "continuation_token": "d", "@odata.nextLink": "Logs?$skiptoken=5&code=NO", "token": 7}`,
		`{ "tokenType":"a\u00e9", "passwordChangedAt": "2024-01-01T00:00:00Z", "maxTokens": 1e3, "primaryKey": "id", "v": NaN }`,
		`{"id": "urn:token:1", "build": "v20245", "admin": "administrator", "bypass": "on"}`,
		"usage: get <token> <name>",
	} {
		s := Scrubber{Cursors: []string{"token"}}
		s.Add("2024")
		s.Add("admin")
		expect.Equal(t, "scrubbed", s.Document(text), text)
	}
}

func TestSecretThatIsAlsoAFieldNameDoesNotShieldOtherSecrets(t *testing.T) {
	var s Scrubber
	s.Add("password")
	expect.Equal(t, "JSON", starred(s.Document(`{"password": "a", "got": "password"}`)), `{"password": "*", "got": "*"}`)
	expect.Equal(t, "text", starred(s.Text(`password=a`)), `*=*`)
}

func TestEqualSecretsHaveOnePlaceholderInEveryFormat(t *testing.T) {
	s, want := Scrubber{HiddenParams: []string{"sap-client"}}, Placeholder("a/b")
	expect.Equal(t, "JSON", s.Document(`{"token":"a\/b"}`), `{"token":"`+want+`"}`)
	expect.Equal(t, "link", s.Text("</x?token=a%2Fb>"), "</x?token="+want+">")
	expect.Equal(t, "query", s.Query("q=a%20b&token=a%2fb&sap-client=100"), "q=a%20b&token="+want+"&sap-client="+Placeholder("100"))
	_, err := base64.StdEncoding.DecodeString(want)
	expect.NoError(t, err)
	if !MayStandFor("bot"+want+".json", "botXYZ.json") || MayStandFor("bot"+want+".json", "botXYZ.xml") || MayStandFor("a", "a") {
		t.Error("a placeholder must stand for any text, and the rest for itself")
	}
}

func TestHugeSecretIsHiddenPlainAndEscaped(t *testing.T) {
	secret := "start" + strings.Repeat("a/b+", 50_000) + "end"
	var s Scrubber
	s.Add(secret)
	if got := starred(s.Text(secret + " and " + url.QueryEscape(secret) + ".")); got != "* and *." {
		t.Errorf("got %.100q", got)
	}
}

func TestCutTextDoesNotEndInAPartOfASecret(t *testing.T) {
	var s Scrubber
	s.Add("correct horse battery")
	expect.Equal(t, "a known secret", s.TrimCut("got correct horse ba"), "got ")
	expect.Equal(t, "any word", s.TrimCut("got correct%20hor"), "got ")
	expect.Equal(t, "whole lines", s.TrimCut("a\nb\n"), "a\nb\n")
}

// shape replaces each scalar with its type.
func shape(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = shape(value[i])
		}
		return value
	case map[string]any:
		for name := range value {
			value[name] = shape(value[name])
		}
		return value
	}
	return reflect.TypeOf(value)
}

func FuzzScrubbedJSONKeepsItsShapeAndLosesTheSecret(f *testing.F) {
	const secret = "Zq7-kX9.w2Lm"
	for text := range documents {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Scrubber
		s.Add(secret)
		s.TrimCut(s.Query(text))
		quoted := quote(text + secret + text)
		for _, holder := range []string{text + secret + text, `{"a":` + quoted + `}`} {
			if got := s.Document(holder); strings.Contains(got, secret) {
				t.Errorf("the secret is in %q", got)
			}
		}
		var before, after any
		if scrubbed := new(Scrubber).Document(text); json.Unmarshal([]byte(text), &before) == nil {
			if err := json.Unmarshal([]byte(scrubbed), &after); err != nil {
				t.Fatalf("%q became %q: %v", text, scrubbed, err)
			}
			// A name that holds a secret changes too.
			if !strings.Contains(scrubbed, placeholderPrefix) || !hasRedactedName(after) {
				expect.Equal(t, "the same shape in "+scrubbed, reflect.DeepEqual(shape(before), shape(after)), true)
			}
		}
	})
}

func hasRedactedName(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasRedactedName)
	case map[string]any:
		for name, field := range value {
			if HasPlaceholder(name) || hasRedactedName(field) {
				return true
			}
		}
	}
	return false
}

func BenchmarkScrubRows(b *testing.B) {
	text := "[" + strings.Repeat(`{"id":"TT-101","time":"2026-01-01T00:00:00Z","value":21.5,"note":"see https://plant.test/a?b=c"},`, 1000) + "{}]"
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		var s Scrubber
		s.Add("correct-horse")
		s.Document(text)
	}
}
