package resilience_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func setProxyVariable(t *testing.T, name, value string) {
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	t.Setenv(name, value)
}

func through(address string) resilience.Settings {
	return resilience.Settings{Proxy: resilience.ProxyURL(strings.Replace(address, "//", "//me:SECRET@", 1))}
}

type lineSigner struct {
	http1Signer
	line *resilience.DedicatedConn
}

func (s lineSigner) Sign(req *http.Request) (resilience.Signed, bool) {
	return resilience.Signed{Request: req, Conn: s.line}, true
}

func TestProxySettingCarriesEveryRequestWhateverTheEnvironmentSays(t *testing.T) {
	setProxyVariable(t, "HTTP_PROXY", "::")
	t.Setenv("NO_PROXY", "127.0.0.1")
	proxy := newLoopback(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RequestURI+" "+r.Header.Get("Proxy-Authorization"))
	})
	proxy.Start()
	transport := open(t, through(proxy.URL))
	target := "http://" + listen(t).Addr().String() + "/tags"
	for _, signer := range []resilience.Signer{nil, http1Signer{}, lineSigner{line: transport.NewDedicatedConn()}} {
		e := do(t.Context(), transport, "GET", target, nil, resilience.Call{Signer: signer})
		expect.Equal(t, "what the proxy got", string(e.Body), target+" Basic bWU6U0VDUkVU")
	}
}

func TestProxyNoneOverridesTheEnvironment(t *testing.T) {
	proxy := useProxy(t, nil)
	source := newLoopback(t, func(int, http.ResponseWriter, *http.Request) {})
	source.Start()
	// The variables never apply to 127.0.0.1 or "localhost", but they do to this spelling.
	target := strings.Replace(source.URL, "127.0.0.1", "LocalHost", 1)
	wantEnd(t, do(t.Context(), open(t, parse(t, `"Proxy":"none"`)), "GET", target, nil, resilience.Call{}), 200)
	expect.Equal(t, "requests to the proxy", proxy.requests.Load(), 0)
}

func TestProxyBesideACustomTransportIsAnError(t *testing.T) {
	_, err := resilience.New(through("http://proxy.test"), resilience.WithBase(&http.Transport{}))
	expect.ErrorSays(t, err, "Proxy", "custom transport")
}

func TestProxyRefusalDoesNotRepeatItsCredentials(t *testing.T) {
	proxy := newLoopback(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
	})
	proxy.Start()
	e := do(t.Context(), open(t, through(proxy.URL)), "GET", fakeURL, nil, resilience.Call{})
	wantEnd(t, e, 407)
	expect.Equal(t, "body", string(e.Body), "")
}

func TestWrongSOCKSPasswordCostsOneAttempt(t *testing.T) {
	proxy := listen(t)
	var signIns atomic.Int64
	go func() {
		for c, err := proxy.Accept(); err == nil; c, err = proxy.Accept() {
			// RFC 1928 and RFC 1929: choose the password method, and refuse the password.
			_, _ = io.ReadFull(c, make([]byte, 4))
			_, _ = c.Write([]byte{5, 2})
			_, _ = io.ReadFull(c, make([]byte, 3+len("meSECRET")))
			signIns.Add(1)
			_, _ = c.Write([]byte{1, 1})
			c.Close()
		}
	}()
	e := do(t.Context(), open(t, through("socks5://"+proxy.Addr().String())), "GET", fakeURL, nil, resilience.Call{})
	wantEnd(t, e, 0, resilience.ErrConnection)
	expect.ErrorSays(t, e.err, "authentication failed")
	expect.Equal(t, "leaks", strings.Contains(everything(e.err), "SECRET"), false)
	expect.Equal(t, "sign-ins", signIns.Load(), 1)
}

func TestMalformedProxyVariableIsAnErrorThatNamesItAndNotItsValue(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "https_proxy"} {
		for _, value := range []string{
			"http://me:SECRET%@p.test", "http://me:12/SECRET@p.test", "http://me:12#SECRET@p.test", "http://p.test:SECRET", "http://p.test:70000",
			"http//p.test:3128", "http:/p.test", "htp://p.test", "socks4://p.test", "http://", ":3128", "3128", " ", "http://p.test:3128 ",
			`"http://p.test:3128"`, "http=p.test:80;https=p.test:80", "http://p.test/proxy.pac", "http://[::1", "%PROXY%",
		} {
			setProxyVariable(t, name, value)
			_, err := resilience.New(resilience.Settings{})
			if err == nil || !strings.Contains(strings.ToUpper(err.Error()), strings.ToUpper(name)) || strings.Contains(everything(err), "SECRET") {
				t.Errorf("%s=%s: got %v", name, value, err)
			}
		}
	}
}

func TestProxyVariableThatIsWellFormedOrUnusedIsNoError(t *testing.T) {
	for _, value := range []string{"p.test", "p_1:3128", "me:p%40ss@10.0.0.1:3128", "HTTP://p.test:3128/", "socks5h://[::1]:1080"} {
		setProxyVariable(t, "HTTPS_PROXY", value)
		open(t, resilience.Settings{})
	}
	setProxyVariable(t, "HTTPS_PROXY", "::")
	open(t, resilience.Settings{}, resilience.WithBase(&http.Transport{}))
	t.Setenv("NO_PROXY", "*")
	open(t, resilience.Settings{})
}
