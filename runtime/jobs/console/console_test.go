package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/console"
)

var pages = []string{"", "?page=configuration", "?page=inputs", "?page=outputs"}

// routes returns a query for every page, and a form for every action. After runUntilFailing, each form
// changes something if they are sent in this order.
func (f *fixture) routes() (queries, forms []string) {
	failed := f.failedBatches()
	queries = append([]string{
		"?page=discard&output=archive&batch=" + failed[0].ID, "?page=waits&of=input-logs&Retry=yes&MaxRetries=3&BackoffSeconds=1",
		"?asset=style", "?asset=script", "?asset=icon", "?asset=none", "?page=none", "no/such/path",
	}, pages...)
	return queries, []string{
		"do=save&of=http&revision=0&ConnectTimeoutMs=1&MaxRetries=1&RetryIntervalMs=1",
		"do=save&of=input-logs&revision=0&Retry=yes&MaxRetries=1&BackoffSeconds=1",
		"do=save&of=output-archive&revision=0&Retry=yes&MaxRetries=1&BackoffSeconds=1",
		"do=reset&of=input-logs&revision=1&key=all",
		"do=run&of=input-logs",
		"do=send&of=output-" + longName,
		"do=resend&of=output-archive&batch=" + failed[0].ID,
		"do=discard&of=output-archive&confirmed=yes&batch=" + failed[1].ID,
		"do=resend-all&of=output-archive",
	}
}

// state returns all that an action can change.
func (f *fixture) state() string {
	state := []string{f.json(f.settings())}
	s := f.status()
	for _, in := range s.Inputs {
		state = append(state, fmt.Sprint(in.State, in.NextRun))
	}
	for _, out := range s.Outputs {
		state = append(state, fmt.Sprint(out.State, out.Pending, out.Failed))
	}
	return strings.Join(state, "\n")
}

func TestOnlyASameOriginPostByAnOperatorChangesAnything(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing("out of order")()
	queries, forms := f.routes()
	before := f.state()
	private := []string{"North plant", "archive", "historian", "samples", "out of order", "Overview"}

	anonymous, forger := f.anonymous(f.url), f.anonymous(f.url)
	operator := f.operator("Ada")
	address, err := url.Parse(f.url)
	expect.NoError(f, err)
	cookie := operator.http.Jar.Cookies(address)[0]
	forger.header.Set("Cookie", cookie.Name+"="+cookie.Value+"A")
	challenge := anonymous.get("").says("Sign in").lacks(private...)
	for _, v := range []*visitor{anonymous, forger} {
		for _, query := range queries {
			expect.Equal(t, "the response to "+query, v.get(query).is(http.StatusUnauthorized).body, challenge.body)
			for _, method := range []string{http.MethodHead, http.MethodPut, http.MethodDelete, http.MethodOptions} {
				v.send(method, query, forms[0]).is(http.StatusUnauthorized).lacks(private...)
			}
		}
		for _, form := range forms {
			v.post("?page=inputs", form).is(http.StatusUnauthorized).says("nothing was changed").lacks(private...)
		}
	}
	expect.Equal(t, "the state after requests without credentials", f.state(), before)

	for _, foreign := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://elsewhere.example"}}, {"Origin": {"null"}}} {
		operator.header = foreign
		for _, form := range append(forms, "do=sign-out", "do=sign-in&name=Eve&password="+url.QueryEscape(password)) {
			operator.post("?page=inputs", form).is(http.StatusForbidden).lacks(private...).lacks("Set-Cookie")
		}
	}
	expect.Equal(t, "the state after cross-origin posts", f.state(), before)

	operator.header = http.Header{"Sec-Fetch-Site": {"same-origin"}}
	for _, query := range queries {
		operator.get(query)
	}
	for _, form := range forms {
		operator.get("?" + form)
		operator.post("?"+form, "").is(http.StatusBadRequest)
		operator.send(http.MethodPut, "", form).is(http.StatusMethodNotAllowed)
		operator.post("", form+"&more="+strings.Repeat("x", 20_000)).is(http.StatusRequestEntityTooLarge)
	}
	expect.Equal(t, "the state after reads and malformed posts", f.state(), before)

	// The same forms do work, so it was the guards that stopped them.
	for i, form := range forms {
		expect.Equal(t, "the method after "+form, operator.post("", form).is(http.StatusOK).last.Method, http.MethodGet)
		after := f.state()
		if after == before {
			t.Errorf("%s changed nothing", form)
		}
		before = after
		expect.Equal(t, "changes logged with the name", strings.Count(f.log.String(), `made a change" operator=Ada`), i+1)
	}
}

func TestEveryResponseForbidsFramesCachesAndForeignContent(t *testing.T) {
	f := newFixture(t)
	operator := f.operator("Ada")
	responses := []response{f.anonymous(f.url).get(""), operator.get("?asset=script"), operator.get("?page=none").is(http.StatusNotFound)}
	for _, page := range pages {
		responses = append(responses, operator.get(page).is(http.StatusOK).lacks("<script>", " style=", "://"))
	}
	for _, a := range responses {
		policy := a.header.Get("Content-Security-Policy")
		contains(t, "the policy", policy, "default-src 'none'", "frame-ancestors 'none'", "form-action 'self'", "base-uri 'none'")
		expect.Equal(t, "unsafe in the policy", strings.Contains(policy, "unsafe"), false)
		expect.Equal(t, "Cache-Control", a.header.Get("Cache-Control"), "no-store")
		expect.Equal(t, "X-Content-Type-Options", a.header.Get("X-Content-Type-Options"), "nosniff")
	}
}

func TestTheConsoleCannotBeBuiltWithoutAuthentication(t *testing.T) {
	_, err := console.New(new(jobs.Node), nil)
	contains(t, "the error", fmt.Sprint(err), "authentication function")
	_, err = console.New(nil, func(http.ResponseWriter, *http.Request) (string, bool) { return "", false })
	contains(t, "the error", fmt.Sprint(err), "node is nil")
}

func TestACustomAuthenticatorNamesTheOperatorAndNeverRefusesWithA200(t *testing.T) {
	f := newFixture(t)
	handler, err := console.New(f.node, func(_ http.ResponseWriter, req *http.Request) (string, bool) {
		name := req.Header.Get("X-User")
		return name, name != ""
	})
	expect.NoError(f, err)
	v := f.anonymous(f.serve(handler))
	v.get("").is(http.StatusForbidden).lacks("logs")
	v.header.Set("X-User", "Grace")
	v.get("").is(http.StatusOK).says("Grace", "logs").lacks("Sign out")
}

func TestTheConsoleWorksUnderAnyPrefixAndBehindAProxy(t *testing.T) {
	f := newFixture(t)
	behind, err := url.Parse(f.url)
	expect.NoError(f, err)
	mux := http.NewServeMux()
	mux.Handle("/{$}", f.handler)
	mux.Handle("/exact", f.handler)
	mux.Handle("/a/b/", f.handler)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", f.handler))
	proxy := http.StripPrefix("/proxied", httputil.NewSingleHostReverseProxy(behind))
	mux.Handle("/proxied", proxy)
	mux.Handle("/proxied/", proxy)
	server := f.serve(mux)
	references := regexp.MustCompile(`(?:href|src|action|data-self|data-preview)="([^"#][^"]*)"`)

	for i, path := range []string{"/", "/exact", "/a/b/", "/stripped/", "/proxied", "/proxied/"} {
		v := f.anonymous(server + path).signIn("Ada")
		saved := v.post("?page=inputs", fmt.Sprintf("do=save&of=input-logs&revision=%d&Retry=yes&MaxRetries=%d&BackoffSeconds=600", i, i)).says("Saved.")
		expect.Equal(t, "the path after a redirect", saved.last.URL.Path, path)
		v.get(saved.find(`<script src="(.*?)"`)).is(http.StatusOK)
		for _, reference := range references.FindAllStringSubmatch(saved.body, -1) {
			if link := html.UnescapeString(reference[1]); !strings.HasPrefix(link, "?") {
				t.Errorf("the link %s depends on the path", link)
			}
		}
	}
	v := f.anonymous(server + "/a/b/").signIn("Ada")
	v.base = server + "/a/b"
	v.get("?page=inputs").is(http.StatusOK).says("Retry settings")
}
