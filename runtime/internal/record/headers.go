package record

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/redact"
)

// Any header that is not known could be a credential, so only these keep their values.
var (
	// signInHeaders are all that a step of authentication keeps.
	signInHeaders = strings.Fields(`Accept Content-Length Content-Type Date Retry-After User-Agent`)

	publicHeaders = append(strings.Fields(`Accept-Charset Accept-Encoding Accept-Language Accept-Ranges Age Allow Asyncresult
		Azure-Asyncoperation Cache-Control Connection Content-Disposition Content-Encoding Content-Language
		Content-Location Content-Range Dataserviceversion Deprecation Etag Expires If-Match If-Modified-Since If-None-Match
		If-Range If-Unmodified-Since Last-Modified Link Location Odata-Entityid Operation-Location Pragma Prefer
		Preference-Applied Range Server Sunset Traceparent Vary Via Warning X-Requested-With`), signInHeaders...)

	// publicFamilies matches the vendors' names for paging, quotas, versions and the IDs of requests.
	publicFamilies = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|-)(?:total|totalpages|count|pages?|pagination|next|cursor|continuation|offset|` +
			`rate-?limit|retry-after|(?:max)?version|request-?id|correlation-?id)(?:-|$)`)
	})
)

// isPublicHeader reports whether the header with this canonical name is known to hold no credential.
func isPublicHeader(name string) bool {
	return slices.Contains(publicHeaders, name) || publicFamilies().MatchString(name) && !redact.IsSecretName(name)
}

// headers returns a header's lines in the order of their names. It leaves out cookies.
func (x *Exchange) headers(header http.Header, s *redact.Scrubber) []pair {
	lines := []pair{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		canonical := http.CanonicalHeaderKey(name)
		if canonical == "Cookie" || canonical == "Set-Cookie" || canonical == "Set-Cookie2" {
			continue
		}
		for _, value := range header[name] {
			lines = append(lines, pair{name, x.headerValue(canonical, value, s)})
		}
	}
	return lines
}

func (x *Exchange) headerValue(name, value string, s *redact.Scrubber) string {
	isName := func(other string) bool { return strings.EqualFold(other, name) }
	switch {
	case name == "Www-Authenticate":
		scheme, _, _ := strings.Cut(value, " ") // the rest may be a challenge or a token
		return s.Text(scheme)
	case name == "X-Csrf-Token" && (strings.EqualFold(value, "Fetch") || strings.EqualFold(value, "Required")):
		return value
	case redact.IsSecretName(name):
		s.Learn(value)
	case x.notes.SignIn && !slices.Contains(signInHeaders, name):
	case isPublicHeader(name), slices.ContainsFunc(x.call.Headers, isName):
		return s.Text(value)
	}
	return redact.Placeholder(value)
}

func valueOf(lines []pair, name string) string {
	if i := slices.IndexFunc(lines, func(line pair) bool { return line.Name == name }); i >= 0 {
		return lines[i].Value
	}
	return ""
}
