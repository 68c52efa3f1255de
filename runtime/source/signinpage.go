package source

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// signInPageBytes is how far into a page its form is looked for.
const signInPageBytes = 64 << 10

var signInForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<input[^>]+(type=["']?password|name=["']?(SAMLRequest|j_username|loginfmt))`)
})

// mayBeSignInPage reports whether an HTML page came that nobody asked for.
func (k *call) mayBeSignInPage() bool {
	header := k.Response.Header
	return strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/html") && header.Get("Content-Disposition") == "" &&
		!slices.ContainsFunc(k.op.Responses, func(r Response) bool { return strings.Contains(r.Media, "html") })
}

// refuseSignInPage guards the answers that any bytes would pass for: text,
// downloads, and writes that return nothing. A gateway that wants a sign-in often
// says so with status 200.
func (k *call) refuseSignInPage(start []byte) error {
	if len(start) > 0 && k.mayBeSignInPage() && signInForm().Match(start[:min(len(start), signInPageBytes)]) {
		return errors.New("the source answered with an HTML sign-in page; check the credentials and BaseUrl")
	}
	return nil
}
