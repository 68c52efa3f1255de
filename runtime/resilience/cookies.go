package resilience

import (
	"net/http"
	"strings"
)

// addCookies adds the jar's cookies to a request, except those that the caller or a Signer
// has set. It replaces the header map, which req shares with the caller's request.
func addCookies(req *http.Request, jar http.CookieJar) {
	cookies := jar.Cookies(req.URL)
	if len(cookies) == 0 {
		return
	}
	own := strings.Join(req.Header["Cookie"], "; ")
	req.Header = req.Header.Clone()
	if own != "" {
		req.Header.Set("Cookie", own)
	}
	for _, cookie := range cookies {
		if !strings.Contains("; "+own, "; "+cookie.Name+"=") {
			req.AddCookie(cookie)
		}
	}
}
