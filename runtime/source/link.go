package source

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/auth"
)

// storableLink resolves a link in the call's response, relative to base if that is set. For the
// source's own origin it returns only a path and a query. It leaves out the query parameters that
// the connection adds to every request: they may be credentials, and paging positions get stored.
func (c *call) storableLink(base, link string) (string, error) {
	ref, err := url.Parse(escapeLink(link))
	if err != nil {
		return "", errors.New("its link is not a URL")
	}
	own := c.request.URL
	if c.Response.Request != nil {
		own = c.Response.Request.URL // where redirects ended
	}
	to := own.ResolveReference(ref)
	switch baseURL, err := own.Parse(base); {
	case ref.Host != "" || ref.Path == "":
	case base != "" && err == nil:
		to = baseURL.ResolveReference(ref)
	case strings.HasSuffix(own.Path, "/"+ref.Path): // OData 2 writes links from the service's root: Logs('a')/Steps?$skiptoken=5
		to.Path, to.RawPath = own.Path, own.RawPath
	}
	to.User, to.Fragment, to.RawFragment = nil, "", ""
	to.RawQuery = c.withoutOwnPairs(to.RawQuery)
	switch crossOrigin, err := c.conn.source.start().IsCrossOrigin(c.base.URL, to); {
	case err != nil && to.Scheme != "http" && to.Scheme != "https":
		return "", errors.New("its link is not an http or https URL")
	case err != nil:
		c.rebasePath(to, own)
	case crossOrigin:
		return to.String(), nil
	}
	return to.RequestURI(), nil
}

// rebasePath maps the path of a link to an unknown origin onto the base URL. A server behind
// a reverse proxy writes its own origin into its links, and may not know the proxy's path prefix.
func (c *call) rebasePath(link, own *url.URL) {
	lastSegment := func(u *url.URL) string { return path.Base(u.Path) }
	switch root := c.base.Path; {
	case lastSegment(link) == lastSegment(own) && !strings.HasPrefix(link.Path, strings.TrimSuffix(root, "/")+"/"),
		strings.HasSuffix(own.Path, link.Path), strings.HasSuffix(link.Path, own.Path):
		link.Path, link.RawPath = own.Path, own.RawPath
	case !strings.HasPrefix(link.Path, root):
		link.Path, link.RawPath = strings.TrimSuffix(root, "/")+link.Path, c.base.path+link.EscapedPath()
	}
}

// withoutOwnPairs removes from a query what the connection adds to every request.
func (c *call) withoutOwnPairs(query string) string {
	own := c.base.Query()
	return keepPairs(query, func(name string) bool {
		return !own.Has(name) && !slices.ContainsFunc(c.conn.schemes, func(s auth.Scheme) bool { return s.String() == "query:"+name })
	})
}

// keepPairs returns a query with only some of its parameters, each exactly as it was written.
func keepPairs(query string, keep func(name string) bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return !keep(name)
	}), "&")
}

// escapeLink encodes what servers leave raw in their links: spaces, quotes, text
// beyond ASCII, a percent sign that starts no escape, and a "#" in the query.
func escapeLink(link string) string {
	isHex := func(i int) bool { return i < len(link) && strings.IndexByte("0123456789ABCDEFabcdef", link[i]) >= 0 }
	query := strings.IndexByte(link, '?')
	var b strings.Builder
	for i := range len(link) {
		if c := link[i]; c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 || c == '%' && (!isHex(i+1) || !isHex(i+2)) || c == '#' && query >= 0 && i > query {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// followLink turns a request into a GET of the call's link, and reports whether that leads to another
// origin. The origin is checked here because the link may come from a stored paging position.
func (c *call) followLink(req *http.Request) (crossOrigin bool, err error) {
	base := c.base
	if strings.HasPrefix(c.link, "/") {
		req.URL, err = url.Parse(base.Scheme + "://" + base.Host + c.link)
	} else {
		req.URL, err = url.Parse(c.link)
	}
	if err != nil {
		return false, errors.New("the link to follow is not a URL")
	}
	if crossOrigin, err = c.conn.source.start().IsCrossOrigin(base.URL, req.URL); err != nil {
		return false, err
	}
	if !crossOrigin {
		req.URL.RawQuery = base.withQuery(c.withoutOwnPairs(req.URL.RawQuery))
	}
	req.Method, req.Body, req.GetBody, req.ContentLength = http.MethodGet, nil, nil, 0
	for _, name := range [...]string{"Content-Type", "If-Match", "If-None-Match", "If-Unmodified-Since"} {
		req.Header.Del(name)
	}
	return crossOrigin, nil
}
