package signin

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"
)

const (
	// maxJars limits the cookie jars of a client whose credentials keep changing.
	maxJars = 1024
	// maxCookies limits the cookies in a jar. A source that invents a new name for each response
	// would otherwise grow the Cookie header until it refuses every request.
	maxCookies = 64
)

// A jarCache holds a client's cookies. Each set of credentials has its own jar, because a
// session cookie stands for the user who logged in.
type jarCache struct {
	mu   sync.Mutex
	jars []*userJar // least recently used first
}

type userJar struct {
	*cookiejar.Jar
	user  digest
	names map[string]bool // of the cookies in the jar
}

// remove takes a user's jar out of the cache and returns it, or nil. It needs the mutex held.
func (c *jarCache) remove(user digest) *userJar {
	for i, jar := range slices.Backward(c.jars) {
		if jar.user == user {
			c.jars = slices.Delete(c.jars, i, i+1)
			return jar
		}
	}
	return nil
}

func (j *userJar) set(u *url.URL, cookies []*http.Cookie) {
	for _, cookie := range cookies {
		if j.names[cookie.Name] = true; cookie.MaxAge < 0 || cookie.Value == "" {
			delete(j.names, cookie.Name)
		}
	}
	j.SetCookies(u, cookies)
}

// A Jar is the [http.CookieJar] of one call.
type Jar struct {
	cache             *jarCache
	signer            *Signer // nil if the client adds no credentials
	callerCredentials string
}

// Jar returns the jar for a call. s may be nil. callerCredentials are those that the caller has
// put on the request itself.
func (c *Client) Jar(s *Signer, callerCredentials string) Jar {
	return Jar{&c.jars, s, callerCredentials}
}

// user identifies the credentials of the call's latest request. A token counts as the
// credentials with which it was fetched, so the cookies survive a renewal.
func (j *Jar) user() (d digest) {
	if j.callerCredentials != "" {
		d = digestOf(j.callerCredentials)
	}
	if j.signer == nil {
		return d
	}
	for _, scheme := range j.signer.schemes {
		if scheme.Stage != StageCSRF && scheme.creds != nil {
			d.add(scheme.creds.digest)
		}
	}
	// A login shares its jar with the calls that will use its token.
	if f := j.signer.fetch; f != nil && f.stage != StageCSRF && f.client == j.signer.client {
		d.add(f.creds.digest)
	}
	return d
}

// Cookies implements [http.CookieJar].
func (j *Jar) Cookies(u *url.URL) []*http.Cookie {
	j.cache.mu.Lock()
	defer j.cache.mu.Unlock()
	jar := j.cache.remove(j.user())
	if jar == nil {
		return nil
	}
	j.cache.jars = append(j.cache.jars, jar)
	return jar.Cookies(u)
}

// SetCookies implements [http.CookieJar]. A jar that overflows starts again with the new cookies.
func (j *Jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	cookies = cookies[:min(len(cookies), maxCookies)]
	j.cache.mu.Lock()
	defer j.cache.mu.Unlock()
	jar := j.cache.remove(j.user())
	if jar != nil {
		jar.set(u, cookies)
	}
	if jar == nil || len(jar.names) > maxCookies {
		// Cookies go only to the configured hosts, so no public suffix list is needed.
		empty, _ := cookiejar.New(nil) // it cannot fail
		jar = &userJar{empty, j.user(), map[string]bool{}}
		jar.set(u, cookies)
	}
	if j.cache.jars = append(j.cache.jars, jar); len(j.cache.jars) > maxJars {
		j.cache.jars = slices.Delete(j.cache.jars, 0, 1)
	}
}

func (j *Jar) clear() {
	j.cache.mu.Lock()
	defer j.cache.mu.Unlock()
	j.cache.remove(j.user())
}
