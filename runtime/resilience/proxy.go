package resilience

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpproxy"

	"github.com/sturdy/sturdy/internal/redact"
)

const proxyKey = "Proxy"

// A ProxyURL is the http, https or socks5 URL of a proxy, or [ProxyNone]. It prints
// and logs without its user and password. Its JSON form includes them.
type ProxyURL string

// ProxyNone connects directly, whatever the environment says. It matches in any letter case.
const ProxyNone ProxyURL = "None"

func (p ProxyURL) isNone() bool { return strings.EqualFold(string(p), string(ProxyNone)) }

// String returns the URL without its user and password.
func (p ProxyURL) String() string {
	if p == "" || p.isNone() {
		return string(p)
	}
	u, err := parseProxy(string(p))
	if err != nil {
		return "(hidden)"
	}
	return u.Scheme + "://" + u.Host
}

// Format prints [ProxyURL.String] for every verb, %#v included.
func (p ProxyURL) Format(f fmt.State, verb rune) { redact.Format(f, verb, p.String()) }

// LogValue logs [ProxyURL.String].
func (p ProxyURL) LogValue() slog.Value { return slog.StringValue(p.String()) }

// parse returns nil if p is unset or [ProxyNone].
func (p ProxyURL) parse() (*url.URL, error) {
	if p == "" || p.isNone() {
		return nil, nil
	}
	u, err := parseProxy(string(p))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %q connects directly", proxyKey, err, ProxyNone)
	}
	return u, nil
}

// parseProxy never quotes the text, which may hold a password. It is stricter than
// net/http, which takes a mistyped URL for the name of a host and any scheme for http.
func parseProxy(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) || !isHostname(u.Hostname()) ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New(`want an http, https or socks5 URL without a path, such as "http://proxy.plant.example:3128", with any user and password percent-encoded`)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("want a port from 1 to 65535")
	}
	return u, nil
}

func isHostname(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return strings.ContainsFunc(name, unicode.IsLetter) && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_", r)
	})
}

// proxyFunc returns the Proxy function of an [http.Transport].
func (p ProxyURL) proxyFunc() (func(*http.Request) (*url.URL, error), error) {
	if p != "" {
		u, err := p.parse()
		return http.ProxyURL(u), err
	}
	env := httpproxy.FromEnvironment()
	// Both variables are checked, since a token endpoint or a redirect may use the other scheme.
	err := errors.Join(checkProxyVariable("HTTP_PROXY", env.HTTPProxy), checkProxyVariable("HTTPS_PROXY", env.HTTPSProxy))
	if err != nil && strings.TrimSpace(env.NoProxy) != "*" {
		return nil, err
	}
	choose := env.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) { return choose(req.URL) }, nil
}

// checkProxyVariable refuses a value that httpproxy would ignore or misread.
func checkProxyVariable(name, value string) error {
	if value == "" {
		return nil
	}
	if lower := strings.ToLower(name); os.Getenv(name) != value {
		name = lower
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	if _, err := parseProxy(value); err != nil {
		return fmt.Errorf("the environment variable %s: %w; correct it, or override it with the setting Proxy", name, err)
	}
	return nil
}

// checkTunnel keeps a proxy's refusal from being retried like a lost connection,
// which could lock the account that logs in to the proxy.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if _, transient := outcomeOfStatus(response.StatusCode); transient || isSuccess(response.StatusCode) {
		return nil
	}
	return localError{fmt.Errorf("%w: the proxy responded with %s", ErrConnection, statusText(response.StatusCode))}
}

// refusedBySOCKS reports whether a SOCKS proxy rejected the credentials or the lack
// of them. net/http reports that only in the error's text.
func refusedBySOCKS(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "socks connect" && strings.Contains(op.Err.Error(), "authentication")
}

// dropProxyPage empties the body of a 407. That body is the proxy's page, and may repeat
// the proxy's credentials, which an error would then quote.
func dropProxyPage(response *http.Response) {
	if response.StatusCode == http.StatusProxyAuthRequired {
		response.Body.Close()
		response.Body, response.ContentLength = http.NoBody, 0
	}
}
