package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// The header of SAP's CSRF token, and the ID of the schemes that send it.
const (
	CSRFHeader = "X-Csrf-Token"
	CSRFID     = "header:" + CSRFHeader
)

// CSRF returns a scheme that fetches the token from a path before the first write.
func CSRF(path string) Scheme {
	d := csrfDefinition()
	d.Validate = func(*url.URL) error {
		if _, err := url.PathUnescape(path); err != nil || !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#") {
			return errors.New(`the CSRF token must be fetched from a path below BaseUrl, such as "/" or "/$metadata"`)
		}
		return nil
	}
	d.Fetch = func(ctx context.Context, req FetchRequest) (Token, error) { return fetchCSRF(ctx, req, path) }
	return Define(CSRFID, d)
}

// UnaskedCSRF returns a scheme for one client of a service that may or may not want a token. If the
// base URL is known to be the root of a service, the token is fetched from there before the first
// write, which spares an upload from being sent twice. Otherwise it is fetched once a write has
// been refused for the lack of it.
func UnaskedCSRF(isServiceRoot bool) Scheme {
	var required atomic.Bool
	d := csrfDefinition()
	d.NeedsNewToken = func(response *http.Response) bool {
		refused := wantsCSRF(response)
		required.CompareAndSwap(false, refused)
		return refused
	}
	d.Fetch = func(ctx context.Context, req FetchRequest) (Token, error) {
		if !isServiceRoot && !required.Load() {
			return Token{}, nil
		}
		token, err := fetchCSRF(ctx, req, "/")
		switch {
		case token.Fields != nil, err != nil && !errors.Is(err, errNoToken):
			return token, err
		case required.Load(): // gateways often expose only some of a service's paths
			return fetchCSRF(ctx, req, "/$metadata")
		}
		return Token{}, nil
	}
	return Define(CSRFID, d)
}

func csrfDefinition() Definition {
	return Definition{Provider: Fixed("", ""), Header: CSRFHeader, Stage: StageCSRF, NeedsNewToken: wantsCSRF}
}

func wantsCSRF(response *http.Response) bool {
	return response.StatusCode == http.StatusForbidden && strings.EqualFold(response.Header.Get(CSRFHeader), "Required")
}

var errNoToken = errors.New("fetching the token")

// fetchCSRF accepts a token from a response of any status. A success without a token means that
// the source needs none.
func fetchCSRF(ctx context.Context, req FetchRequest, path string) (Token, error) {
	response, err := req.Get(ctx, path, http.Header{CSRFHeader: {"Fetch"}}) //nolint:bodyclose // Get has closed it
	if err != nil {
		return Token{}, fmt.Errorf("fetching the token: %w", err)
	}
	token, status := response.Header.Get(CSRFHeader), response.StatusCode
	if token == "" || strings.EqualFold(token, "Required") {
		if status >= http.StatusMultipleChoices {
			return Token{}, fmt.Errorf("%w: the source responded with %d %s", errNoToken, status, http.StatusText(status))
		}
		return Token{}, nil
	}
	header, err := NewField(InHeader, CSRFHeader, token)
	fields := []Field{header}
	for _, cookie := range response.Cookies() {
		value := cookie.Value
		if cookie.Quoted {
			value = `"` + value + `"`
		}
		field, err := NewField(InCookie, cookie.Name, value)
		if err == nil && cookie.MaxAge >= 0 && cookie.Value != "" {
			fields = append(fields, field)
		}
	}
	return Token{Fields: fields}, err
}
