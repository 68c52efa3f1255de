package source

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A baseURL is where the paths of some operations start.
type baseURL struct {
	*url.URL
	// path is escaped, and has no slash at its end.
	path string
}

func newBaseURL(u *url.URL) *baseURL { return &baseURL{u, strings.TrimRight(u.EscapedPath(), "/")} }

// withQuery adds the base URL's own query, such as sap-client=100, except the parameters that the call sets itself.
func (b *baseURL) withQuery(query string) string {
	if b.RawQuery == "" {
		return query
	}
	set, _ := url.ParseQuery(query) // a pair that cannot be read replaces none
	own := keepPairs(b.RawQuery, func(name string) bool { return !set.Has(name) })
	return strings.Trim(own+"&"+query, "&")
}

// parseOperationServers returns the addresses, keyed by serverKey.
func (c Config) parseOperationServers() (map[string]*baseURL, error) {
	addresses := map[string]*baseURL{}
	var errs []error
	for _, server := range slices.Sorted(maps.Keys(c.OperationServers)) {
		key := fmt.Sprintf("OperationServers[%q]", server)
		u, err := parseAddress(key, c.OperationServers[server])
		if err == nil && u.User != nil {
			err = errors.New(key + ": the address cannot hold a user; it gets the client's credentials")
		}
		if errs = append(errs, err); err == nil {
			addresses[serverKey(server)] = newBaseURL(u)
		}
	}
	return addresses, errors.Join(errs...)
}

func serverKey(server string) string { return strings.ToLower(strings.TrimRight(server, "/")) }

// baseOf returns where an operation's requests go. A host that only the spec names is
// never called: it may be the vendor's sandbox, which must not get a plant's password.
func (c *Conn) baseOf(op *Operation) (*baseURL, error) {
	if op.Server == "" {
		return c.base, nil
	}
	if base := c.servers[serverKey(op.Server)]; base != nil {
		return base, nil
	}
	if own, err := url.Parse(op.Server); err == nil && strings.EqualFold(own.Host, c.base.Host) && !strings.Contains(op.Server, "{") {
		own.Scheme, own.User, own.RawQuery = c.base.Scheme, nil, c.base.RawQuery
		return newBaseURL(own), nil
	}
	return nil, fmt.Errorf(`the spec gives this operation a server of its own; add its address to the connection, as in "OperationServers": {%q: "https://…"}`, op.Server)
}
