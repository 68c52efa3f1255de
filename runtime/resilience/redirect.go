package resilience

import (
	"fmt"
	"net/http"
)

func isRedirectStatus(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// follow points the call at the target of a redirect, or says why it may not go there.
func (c *call) follow(response *http.Response) error {
	status, method := response.StatusCode, c.req.Method
	reading := method == "" || method == http.MethodGet || method == http.MethodHead
	seeOther := status == http.StatusSeeOther || status == http.StatusFound && c.FoundIsSeeOther
	// A 301 or 302 does not say whether the request was carried out.
	ambiguous := !seeOther && (status == http.StatusMovedPermanently || status == http.StatusFound)
	c.writeRedirected = c.writeRedirected || (seeOther || ambiguous) && !c.idempotent()

	target, err := c.req.URL.Parse(response.Header.Get("Location"))
	if err != nil {
		return fmt.Errorf("%w: its Location is not a URL", ErrRedirect)
	}
	crossOrigin, err := c.t.IsCrossOrigin(c.req.URL, target)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrRedirect, err)
	case c.redirects >= c.policy.maxRedirects:
		return fmt.Errorf("%w: there were more than %d (MaxRedirects)", ErrRedirect, c.policy.maxRedirects)
	case ambiguous && !reading:
		// Following as a GET could lose the write, and sending it again could apply it twice.
		return fmt.Errorf("%w: a %d does not say whether the %s was carried out; check the base URL", ErrRedirect, status, method)
	case !seeOther && !c.body.rewind():
		return fmt.Errorf("%w: the request body can be sent only once", ErrRedirect)
	}

	next := c.req.Clone(c.ctx)
	next.URL, target.User = target, nil
	if crossOrigin {
		DropCredentials(next)
		c.Signer, c.Jar = nil, nil
	}
	if seeOther {
		c.body.finish(false)
		c.body = requestBody{}
		next.Body, next.GetBody, next.ContentLength, next.TransferEncoding = nil, nil, 0, nil
		next.Header.Del("Content-Type")
		next.Header.Del("Content-Encoding")
		if !reading {
			next.Method = http.MethodGet
		}
	}
	c.req = next
	c.redirects++
	return nil
}
