package authtest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/sturdy/sturdy/internal/har"
)

// Record makes the clients that connect from now on record their traffic.
func (s *Server) Record() { s.recording = filepath.Join(s.T.TempDir(), "traffic.har") }

// Echo returns a JSON body that repeats a request's credentials under harmless names, as a careless
// server does.
func Echo(r *Request) string {
	_, password, _ := r.BasicAuth()
	values := append([]string{password, r.RequestURI}, credentialsIn(r.Request)...)
	return fmt.Sprintf(`{"a": %q}`, strings.Join(values, " | "))
}

func credentialsIn(r *http.Request) (values []string) {
	for _, name := range []string{"Authorization", "X-Key", "X-Csrf-Token"} {
		values = append(values, r.Header.Get(name)[strings.LastIndexByte(r.Header.Get(name), ' ')+1:])
	}
	for _, cookie := range r.Cookies() {
		values = append(values, cookie.Value)
	}
	return append(values, r.URL.Query().Get("key"))
}

// WantNoSecretRecorded fails the test if the recording has one of the secrets, or any credentials that
// the server has received. It returns the recorded calls.
func (s *Server) WantNoSecretRecorded(secrets ...string) []har.Exchange {
	s.T.Helper()
	for _, r := range s.Requests("", 0) {
		secrets = append(secrets, credentialsIn(r.Request)...)
	}
	text, err := os.ReadFile(s.recording)
	if err != nil {
		s.T.Fatal(err)
	}
	for _, secret := range secrets {
		if secret != "" && secret != "Fetch" && secret != "sap-client=100" && strings.Contains(string(text), secret) {
			s.T.Fatalf("%q is in the recording:\n%s", secret, text)
		}
	}
	if entries, requests := strings.Count(string(text), "startedDateTime"), len(s.Requests("", 0)); entries != requests {
		s.T.Errorf("the recording has %d entries for %d requests", entries, requests)
	}
	exchanges, err := har.Read(s.recording)
	if err != nil {
		s.T.Fatal(err)
	}
	return exchanges
}
