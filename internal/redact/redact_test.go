package redact

import (
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"strings"
	"testing"
)

func TestErrorsLoseTheSecretPartsOfURLs(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://ada:***@km.example/a?key=k": EOF`:                       `Get "https://[hidden]@km.example/a?[hidden]": EOF`,
		`Get "http://km.example/a?q=x y&f=\"z\"&key=k": EOF`:                  `Get "http://km.example/a?[hidden]": EOF`,
		`Get "km.example/a?key=k": unsupported protocol scheme ""`:            `Get "km.example/a?[hidden]": unsupported protocol scheme ""`,
		`parse "http://ada:pa/s s@km": invalid port ":pa" after host`:         `parse "http://[hidden]@km": invalid port [hidden] after host`,
		`http://ada:pa?ss@km.example/a failed`:                                `http://[hidden] failed`,
		`GET /a?f="z"&key=k and https://km.example/#token=t both fail`:        `GET /a?[hidden] and https://km.example/#[hidden] both fail`,
		`{"next":"https:\/\/km.example\/a?cursor=c","n":1}`:                   `{"next":"https:\/\/km.example\/a?[hidden]","n":1}`,
		`dial ada:p@ss@tcp(db:3306)`:                                          `dial [hidden]@tcp(db:3306)`,
		`cut short at https://ada:pass…`:                                      `cut short at https://[hidden]`,
		`open PostgreSQL://db.example/jobs: refused`:                          `open PostgreSQL://[hidden] refused`,
		"failed to connect to `user=ada database=jobs`: refused":              `failed to connect to [hidden]: refused`,
		`host=db password='a b' sslmode=require`:                              `host=db password=[hidden] sslmode=require`,
		`sent Authorization: Bearer a.b-c, got 400`:                           `sent Authorization: Bearer [hidden] got 400`,
		`{"Authorization": "Basic YQ==", "Cookie": "sid=1; b=2"}`:             `{"Authorization": "Basic [hidden]", "Cookie": "[hidden]"}`,
		`map[Authorization:[Splunk 1-2] Cookie:[sid=1]]`:                      `map[Authorization:[Splunk [hidden]] Cookie:[[hidden]]]`,
		`{"client_secret":"s","n":1}`:                                         `{"client_secret":"[hidden]","n":1}`,
		`{"password":"a\"b c","n":1}`:                                         `{"password":"[hidden]","n":1}`,
		`{User:u Password:p Host:h} Pwd=p`:                                    `{User:u Password:[hidden] Host:h} Pwd=[hidden]`,
		`http.Header{"X-Api-Key":[]string{"k"}}`:                              `http.Header{"X-Api-Key":[]string{"[hidden]"}}`,
		`<password>p</password> &quot;token&quot;:&quot;t&quot; %3Ftoken%3Dt`: `<password>[hidden]</password> &quot;token&quot;:&quot;[hidden]&quot; %3Ftoken%3D[hidden]`,
	} {
		if got := Text(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestErrorsWithoutSecretsStayAsTheyAre(t *testing.T) {
	for _, text := range []string{
		`abbkm.ListSamples: GET /tags/{tag}/samples: 503 Service Unavailable after 4 attempts in 6.2s`,
		`Get "https://km.example:8443/tags": EOF`, `unknown key; did you mean "Jobs"? Ask ops@plant.example`,
		`authorization: denied; cookie: missing; token: expired`,
		"panic({0xef9ce0?, 0x1a40c70?})\nmain.f(0x0?)",
		"panic: oops\n\t/go/pkg/mod/x@v1.2.3/file.go:12 +0x1d",
	} {
		if got := Text(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func TestASecretIsHiddenHoweverItIsEscaped(t *testing.T) {
	const secret = `k+y/ "é😀<&\=`
	asJSON, _ := json.Marshal(secret)
	twice, _ := json.Marshal(string(asJSON[1 : len(asJSON)-1]))
	for _, echo := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(url.PathEscape(secret)), html.EscapeString(secret), strings.ReplaceAll(secret, "+", " "),
		string(asJSON[1 : len(asJSON)-1]), string(twice[1 : len(twice)-1]),
		`k\u002By\/ \u0022\u00E9\uD83D\uDE00\u003C\u0026\\\u003d`, `k&#43;y&#x2F; &quot;&#233;&#x1f600;&lt;&amp;\=`, `k%2by/+%22%c3%a9%f0%9f%98%80%3c%26%5c%3d`,
	} {
		if got, want := Secret("bad ("+echo+") key", secret, false), "bad ([hidden]) key"; got != want {
			t.Errorf("%s became %s", echo, got)
		}
	}
}

func TestASecretThatIsNotUTF8IsHiddenInAQuery(t *testing.T) {
	if got, want := Secret("pw=bl%E5b%E6r", "bl\xe5b\xe6r", false), "pw=[hidden]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzNoSecretSurvivesInJSONOrAQuery(f *testing.F) {
	f.Add("a+b/c==\n\xff")
	f.Fuzz(func(t *testing.T, secret string) {
		secret = "S" + strings.ToValidUTF8(secret, "?") + "E"
		asJSON, _ := json.Marshal(secret)
		for _, echo := range []string{secret, string(asJSON[1 : len(asJSON)-1]), url.QueryEscape(secret)} {
			if got := Secret(echo, secret, false); !strings.HasPrefix(got, Hidden) {
				t.Errorf("%q became %q", echo, got)
			}
		}
	})
}

func FuzzNoErrorOfNetHTTPShowsUserinfoOrQuery(f *testing.F) {
	f.Add("pass", "/tags", "a=b")
	f.Add(`p/ "?#@`, "/a b/@", `q="x y"&m=a@b\`)
	f.Fuzz(func(t *testing.T, password, path, query string) {
		const mark = "SECRET"
		if strings.Contains(path, mark) {
			return
		}
		err := &url.Error{Op: "Get", URL: "https://" + mark + ":" + password + mark + "@km.example" + path + "?" + mark + query + mark, Err: errors.New("EOF")}
		if got := Text(err.Error()); strings.Contains(got, mark) {
			t.Errorf("%v\nbecame %s", err, got)
		}
	})
}
