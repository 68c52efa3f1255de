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

// CSRF adds SAP's X-CSRF-Token header, and the cookies that belong to it, to every write. Use it
// together with the scheme that authenticates. The token is fetched before the first write, and
// again whenever the source asks for one, by a GET of path. The path is relative to the base URL
// and is usually "/".
func CSRF(path string) Scheme {
	return signin.Define("header:"+csrfHeader, signin.Definition{
		Provider: signin.Fixed("", ""), Header: csrfHeader, Stage: signin.StageCSRF,
		Validate: func(*url.URL) error {
			if _, err := url.PathUnescape(path); err != nil || !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#") {
				return errors.New(`the CSRF token must be fetched from a path below BaseUrl, such as "/" or "/$metadata"`)
			}
			return nil
		},
		Fetch: func(ctx context.Context, req signin.FetchRequest) (signin.Token, error) {
			response, err := req.Get(ctx, path, http.Header{csrfHeader: {"Fetch"}}) //nolint:bodyclose // Get has closed it
			if err != nil {
				return signin.Token{}, fmt.Errorf("fetching the token: %w", err)
			}
			return csrfToken(response)
		},
		NeedsNewToken: func(response *http.Response) bool {
			return response.StatusCode == http.StatusForbidden && strings.EqualFold(response.Header.Get(csrfHeader), "Required")
		},
	})
}

// csrfToken accepts a token from a response of any status. A success without a token means that
// the source needs none.
func csrfToken(response *http.Response) (signin.Token, error) {
	token, status := response.Header.Get(csrfHeader), response.StatusCode
	if token == "" || strings.EqualFold(token, "Required") {
		if status >= http.StatusMultipleChoices {
			return signin.Token{}, fmt.Errorf("fetching the token: the source responded with %d %s", status, http.StatusText(status))
		}
		return signin.Token{}, nil
	}
	header, err := signin.NewField(signin.InHeader, csrfHeader, token)
	fields := []signin.Field{header}
	for _, cookie := range response.Cookies() {
		value := cookie.Value
		if cookie.Quoted {
			value = `"` + value + `"`
		}
		field, err := signin.NewField(signin.InCookie, cookie.Name, value)
		if err == nil && cookie.MaxAge >= 0 && cookie.Value != "" {
			fields = append(fields, field)
		}
	}
	return signin.Token{Fields: fields}, err
}
