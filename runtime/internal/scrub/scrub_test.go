package scrub

import (
	"errors"
	"net/url"
	"strings"
	"testing"
)

func TestErrorsLoseTheSecretPartsOfURLs(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://ada:***@km.example/a?key=k": EOF`:                `Get "https://[hidden]@km.example/a?[hidden]": EOF`,
		`Get "http://km.example/a?q=x y&f=\"z\"&key=k": EOF`:           `Get "http://km.example/a?[hidden]": EOF`,
		`Get "km.example/a?key=k": unsupported protocol scheme ""`:     `Get "km.example/a?[hidden]": unsupported protocol scheme ""`,
		`parse "http://ada:pa/s s@km": invalid port ":pa" after host`:  `parse "http://[hidden]@km": invalid port [hidden] after host`,
		`http://ada:pa?ss@km.example/a failed`:                         `http://[hidden] failed`,
		`GET /a?f="z"&key=k and https://km.example/#token=t both fail`: `GET /a?[hidden] and https://km.example/#[hidden] both fail`,
		`{"next":"https:\/\/km.example\/a?cursor=c","n":1}`:            `{"next":"https:\/\/km.example\/a?[hidden]","n":1}`,
		`dial ada:p@ss@tcp(db:3306)`:                                   `dial [hidden]@tcp(db:3306)`,
		`cut short at https://ada:pass…`:                               `cut short at https://[hidden]`,
		`open PostgreSQL://db.example/jobs: refused`:                   `open PostgreSQL://[hidden] refused`,
		"failed to connect to `user=ada database=jobs`: refused":       `failed to connect to [hidden]: refused`,
		`host=db password='a b' sslmode=require`:                       `host=db password=[hidden] sslmode=require`,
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
		"panic({0xef9ce0?, 0x1a40c70?})\nmain.f(0x0?)",
		"panic: oops\n\t/go/pkg/mod/x@v1.2.3/file.go:12 +0x1d",
	} {
		if got := Text(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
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
