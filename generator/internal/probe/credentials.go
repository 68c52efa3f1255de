package probe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/ntlm"
	"github.com/sturdy/sturdy/runtime/source"
)

// credentialsFrom returns the options that authenticate, from the environment variables that
// docs/reference/probe.md lists.
func credentialsFrom(getenv func(string) string, c *model.Client) (options []source.Option, err error) {
	add := func(scheme auth.Scheme) { options = append(options, source.WithAuth(scheme)) }
	switch user, password, how := getenv("STURDY_USER"), getenv("STURDY_PASSWORD"), strings.ToLower(getenv("STURDY_AUTH")); {
	case how != "" && how != "basic" && how != "ntlm":
		return nil, fmt.Errorf("STURDY_AUTH is %q; use basic or ntlm", how)
	case user == "" && password != "":
		return nil, errors.New("STURDY_PASSWORD is set without STURDY_USER")
	case user != "" && how == "ntlm":
		add(ntlm.Password(user, password))
	case user != "":
		add(auth.Basic(user, password))
	}
	if token := getenv("STURDY_TOKEN"); token != "" {
		add(auth.Bearer(token))
	}
	if id := getenv("STURDY_CLIENT_ID"); id != "" {
		// The spec's own token URL is never called: it may be the vendor's sandbox.
		endpoint := auth.TokenEndpoint{URL: getenv("STURDY_TOKEN_URL"), Scopes: strings.Fields(getenv("STURDY_SCOPES"))}
		if endpoint.URL == "" {
			return nil, errors.New("STURDY_CLIENT_ID is set without STURDY_TOKEN_URL")
		}
		add(auth.ClientCredentials(endpoint, id, getenv("STURDY_CLIENT_SECRET")))
	}
	if key := getenv("STURDY_API_KEY"); key != "" {
		before := len(options)
		schemes := map[model.CredentialKind]func(name, key string) auth.Scheme{
			model.HeaderKey: auth.HeaderKey, model.QueryKey: auth.QueryKey, model.CookieKey: auth.CookieKey,
		}
		for _, credential := range c.Credentials {
			if scheme := schemes[credential.Kind]; scheme != nil {
				add(scheme(credential.Param, key))
			}
		}
		if len(options) == before {
			return nil, errors.New("STURDY_API_KEY is set, but the spec declares no API key; use STURDY_TOKEN or STURDY_HEADER")
		}
	}
	if header := getenv("STURDY_HEADER"); header != "" {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New(`STURDY_HEADER must be a name and a value, as in "X-Api-Key: 1234"`)
		}
		add(auth.HeaderKey(strings.TrimSpace(name), strings.TrimSpace(value)))
	}
	return options, nil
}
