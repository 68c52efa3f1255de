package source

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)auth|key|token|secret|passw|session|cookie|user|tenant|account|sso|ticket|client(?:[-_]?id)?$`)
	})
	perRequestName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)idempoten|[cx]srf|continuation|page|next|skip|delta|agent|keyword|author(?:s|_|$)`)
	})
)

// credentialsInQuery are the query parameters that hold a credential, or the SAP client or the tenant that a session belongs to.
var credentialsInQuery = strings.Fields("apikey key accesstoken authtoken token password secret sapuser sappassword sapclient tenant tenantid")

// mayBeCredential errs towards true. A false positive only separates cookie jars needlessly.
func mayBeCredential(name string) bool {
	return credentialName().MatchString(name) && !perRequestName().MatchString(name)
}

// credentialInputs are the parameters of an operation through which a caller may give
// credentials of its own.
type credentialInputs struct{ headers, query []string }

func credentialInputsOf(params reflect.Type) (in credentialInputs) {
	for field := range params.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("header"), ","); name != "" && mayBeCredential(name) {
			in.headers = append(in.headers, name)
		} else if field.Tag.Get("cookie") != "" {
			in.headers = append(in.headers, "Cookie")
		}
		// Most such names in a query are filters, such as userId.
		name, _, _ := strings.Cut(field.Tag.Get("query"), ",")
		if plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)); slices.Contains(credentialsInQuery, plain) {
			in.query = append(in.query, name)
		}
	}
	return in
}

// callerCredentials returns the credentials that the caller has put on a request before it
// is signed. A session cookie identifies whoever logged in, so calls with different
// credentials must not share cookies.
func (c *call) callerCredentials(in credentialInputs) string {
	var pairs []string
	header := func(name string) {
		if values := c.request.Header.Values(name); values != nil {
			pairs = append(pairs, fmt.Sprintf("%s %q", http.CanonicalHeaderKey(name), values))
		}
	}
	for _, name := range in.headers {
		header(name)
	}
	for name := range c.options.header {
		if mayBeCredential(name) || slices.Contains(c.conn.api.Schemes, "header:"+name) {
			header(name)
		}
	}
	if in.query != nil {
		query, _ := url.ParseQuery(c.request.URL.RawQuery) // it was encoded here
		for _, name := range in.query {
			if query.Has(name) {
				pairs = append(pairs, fmt.Sprintf("%s=%q", name, query[name]))
			}
		}
	}
	slices.Sort(pairs)
	return strings.Join(slices.Compact(pairs), "\n")
}
