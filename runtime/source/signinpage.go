package source

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// signInPageBytes is how far into a page its form is looked for.
const signInPageBytes = 64 << 10

var signInForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<input[^>]+(type=["']?password|name=["']?(SAMLRequest|j_username|loginfmt))`)
})

// mayBeSignInPage reports whether an HTML page came that nobody asked for.
func (k *call) mayBeSignInPage() bool {
	return signin.IsPage(k.Response) && !slices.ContainsFunc(k.op.Responses, func(r Response) bool { return strings.Contains(r.Media, "html") })
}

// refuseSignInPage is for the gateways that ask for a sign-in with status 200. Any
// bytes would pass for text, a download, or the answer to a write without a result.
func (k *call) refuseSignInPage(start []byte) error {
	if len(start) == 0 || !k.mayBeSignInPage() || !signInForm().Match(start[:min(len(start), signInPageBytes)]) {
		return nil
	}
	err := errors.New("the source answered with an HTML sign-in page; check the credentials and BaseUrl")
	if k.signer != nil {
		k.RetryAt, err = k.signer.TurnedAway(err)
	}
	return err
}
