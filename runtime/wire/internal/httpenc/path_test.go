package httpenc_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestPathValueIsEncodedExactlyOnce(t *testing.T) {
	wantSerialized(t, []serialization{
		{"path", "", "Line 1/TT#4?50%", "Line%201%2FTT%234%3F50%25"},
		{"path", "", "a%2Fb", "a%252Fb"},
		{"path", "", "°C", "%C2%B0C"},
		{"path", "", "../x", "..%2Fx"},
		{"path", "", "%2e%2e", "%252e%252e"},
		{"path", "", "...", "..."},
		{"path", "reserved", "a/b%2Fc:d?e#f%", "a/b%2Fc:d%3Fe%23f%25"},
	})
}

func TestTemplateIsFilledAndItsLiteralsEscaped(t *testing.T) {
	for template, want := range map[string]string{
		"/f/{a}.{b}":             "/f/x%20y.7",
		"/{a}/{b}/{a}/":          "/x%20y/7/x%20y/",
		"/Tank Farm/é/{b}":       "/Tank%20Farm/%C3%A9/7",
		"/Tank%20Farm/100%/{b}":  "/Tank%20Farm/100%25/7",
		"/v1/{b}:cancel/$value":  "/v1/7:cancel/$value",
		"/Items(A={b},B=@p);v=1": "/Items(A=7,B=@p);v=1",
		"/}{{b}{":                "/%7D%7B7%7B",
	} {
		expect.Equal(t, template, mustEncode(t, template, tagged{`path:"a"`, "x y"}, tagged{`path:"b"`, 7}).Path, want)
	}
}

func TestQuotedValueCannotLeaveItsLiteral(t *testing.T) {
	for id, want := range map[string]string{"a'b": "/Logs('a''b')", "": "/Logs('')", "')/x": "/Logs('''%29%2Fx')"} {
		expect.Equal(t, id, mustEncode(t, "/Logs('{id}')", tagged{`path:"id,quoted"`, id}).Path, want)
	}
	expect.Equal(t, "reserved", mustEncode(t, "/Logs('{id}')", tagged{`path:"id,quoted,reserved"`, "a%27b'"}).Path, "/Logs('a''b''')")
}

func TestPathValueCannotAddressAnotherResource(t *testing.T) {
	for options, values := range map[string][]any{
		"":             {"", ".", "..", []string{}, []string{""}, []string{".."}, map[string]int{}, (*string)(nil)},
		"style=label":  {"", ".", []string{""}},
		"style=matrix": {"", ".."},
		"reserved":     {"a/../b", "./a", "a/..", "a//b", "/a", "a/", "a/%2e%2E/b", "a/.%2e", "a/..;x/b"},
	} {
		for _, value := range values {
			if got, err := serialize("path", options, value); err == nil || !strings.Contains(err.Error(), "field A") {
				t.Errorf("%s %q gives %q, %v", options, value, got, err)
			}
		}
	}
}

func FuzzPathTemplate(f *testing.F) {
	f.Add("/a/{x}.{x}?op=list&id={x}", "v", false)
	f.Add("/Logs('{x}')/%zz}{", "a/../b?c#d", true)
	f.Add("/{x}?q={x}&{x}", "%2e&a=b", true)
	f.Fuzz(func(t *testing.T, template, value string, reserved bool) {
		tag := `path:"x"`
		if reserved {
			tag = `path:"x,reserved"`
		}
		template = "/p/" + template
		r, err := encodeFields(template, tagged{tag, value})
		if err != nil {
			return
		}
		u, err := url.Parse("http://localhost" + r.Path + "?" + r.Query)
		if err != nil || u.EscapedPath() != r.Path || u.RawQuery != r.Query || u.Fragment != "" {
			t.Fatalf("%q?%q is read as %#v, %v", r.Path, r.Query, u, err)
		}
		tame := mustEncode(t, template, tagged{tag, "v"})
		if strings.Count(r.Query, "&") != strings.Count(tame.Query, "&") || !reserved && strings.Count(r.Path, "/") != strings.Count(tame.Path, "/") {
			t.Fatalf("%q changes the structure of %q?%q to %q?%q", value, tame.Path, tame.Query, r.Path, r.Query)
		}
		if !strings.Contains(template, ".") && slices.Contains(strings.Split(r.Path, "/"), "..") {
			t.Fatalf("%q climbs in %q", value, r.Path)
		}
	})
}
