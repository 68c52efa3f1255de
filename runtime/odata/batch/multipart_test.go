package batch

import (
	"strings"
	"testing"
)

const mixed = "multipart/mixed; boundary=b"

func wrapped(message string) string {
	return "--b\r\nContent-Type: application/http\r\n\r\n" + message + "\r\n--b--\r\n"
}

func TestBodyOfAPartIsFoundHoweverItsEndIsMarked(t *testing.T) {
	for message, want := range map[string]string{
		"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n12\r\n":      "12",
		"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n\"ä\"":       `"ä"`, // counted in characters
		"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na\r\n":       "a\r\n",
		"HTTP/1.1 200 OK\nContent-Type: text/plain\n\n12":         "12",
		"HTTP/1.1 204 No Content\r\nContent-Length: 0":            "",
		"\r\nHTTP/1.1 204\r\nDataServiceVersion: 2.0\r\n\r\n\r\n": "",
	} {
		replies, err := decode(mixed, []byte(wrapped(message)))
		if err != nil || string(replies[0][0].body) != want {
			t.Errorf("%q: got %v and %v, want %q", message, replies, err, want)
		}
	}
}

func FuzzResponseIsReadOnlyIfItIsWhole(f *testing.F) {
	f.Add(wrapped("HTTP/1.1 200 OK\r\nContent-ID: 1\r\n\r\n{}"))
	f.Add("--b\r\nContent-Type: multipart/mixed; boundary=c\r\n\r\n--c\r\n\r\nHTTP/1.1 204\r\n--c--\r\n--b--")
	f.Fuzz(func(t *testing.T, body string) {
		replies, err := decode(mixed, []byte(body))
		if err == nil && !strings.Contains(body, "--b--") {
			t.Error("a response without its end was read")
		}
		for _, responses := range replies {
			for _, r := range responses {
				if r.StatusCode < 200 || !strings.Contains(body, string(r.body)) {
					t.Errorf("got status %d and body %q", r.StatusCode, r.body)
				}
			}
		}
	})
}
