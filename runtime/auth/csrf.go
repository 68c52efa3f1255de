package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

const csrfHeader = "X-Csrf-Token"

// CSRF adds SAP's X-CSRF-Token, and the cookies that it is tied to, to every write.
// Give it beside the scheme that signs in. The token is fetched by a GET of path,
// which lies below the base URL and is usually "/", before the first write and
// whenever the source answers that one is required.
func CSRF(path string) Scheme {
	return signin.Define("header:"+csrfHeader, signin.Definition{
		Header: csrfHeader, Stage: signin.WriteToken,
		Check: func(*url.URL) error {
			if _, err := url.PathUnescape(path); err != nil || !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#") {
				return errors.New(`the token is fetched from a path below BaseUrl, such as "/" or "/$metadata"`)
			}
			return nil
		},
		Fetch: func(ctx context.Context, errand signin.Errand) (signin.Grant, error) {
			response, err := errand.Get(ctx, path, http.Header{csrfHeader: {"Fetch"}}) //nolint:bodyclose // Get has read and closed it
			if err != nil {
				return signin.Grant{}, fmt.Errorf("fetching the token: %w", err)
			}
			return csrfGrant(response)
		},
		Lapsed: func(response *http.Response) bool {
			return response.StatusCode == http.StatusForbidden && strings.EqualFold(response.Header.Get(csrfHeader), "Required")
		},
	})
}

// csrfGrant takes a token from an answer of any status. A success without one
// means that the source needs none.
func csrfGrant(response *http.Response) (signin.Grant, error) {
	token, status := response.Header.Get(csrfHeader), response.StatusCode
	if token == "" || strings.EqualFold(token, "Required") {
		if status >= http.StatusMultipleChoices {
			return signin.Grant{}, fmt.Errorf("fetching the token: the source answered %d %s", status, http.StatusText(status))
		}
		return signin.Grant{}, nil
	}
	field, err := signin.NewField(signin.Header, csrfHeader, token)
	grant := signin.Grant{Fields: []signin.Field{field}}
	for _, cookie := range response.Cookies() {
		value := cookie.Value
		if cookie.Quoted {
			value = `"` + value + `"`
		}
		if field, err := signin.NewField(signin.Cookie, cookie.Name, value); err == nil && cookie.MaxAge >= 0 && cookie.Value != "" {
			grant.Fields = append(grant.Fields, field)
		}
	}
	return grant, err
}
