package source_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
)

func TestProxysHTMLPageIsItsStatusAndNoDecodingError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := readTag(t, connect(t, &network{status: 502, contentType: "text/html", body: "<html>Bad gateway</html>"}))
		fails(t, err, "502")
		e := detailsOf(err)
		if !regexp.MustCompile(`^plant\.GetTag: GET /tags/\{id\}: 502 Bad Gateway after 4 attempts in \d(\.\d)?s$`).MatchString(err.Error()) {
			t.Errorf("the message is %q", err)
		}
		if e.Operation != "GetTag" || e.StatusCode != http.StatusBadGateway || e.Attempts != 4 || e.Err != nil {
			t.Errorf("got %+v", *e)
		}
	})
}

func TestErrorBodyIsOnlyOfTheDeclaredType(t *testing.T) {
	_, err := readTag(t, connect(t, answering(404, `{"title":"No such tag","id":"x"}`)))
	fails(t, err, `404 Not Found: {"title":"No such tag"`)
	if p, ok := source.ErrorBody[problem](fmt.Errorf("wrapped: %w", err)); !ok || p.Title != "No such tag" {
		t.Errorf("got %v, %v", p, ok)
	}
	if _, ok := source.ErrorBody[tag](err); ok {
		t.Error("a 404 was read as a type that it does not declare")
	}

	// This operation declares no error.
	err = source.Do(t.Context(), connect(t, answering(409, `{"title":"Busy"}`)), &reset, nil, nil)
	if p, ok := source.ErrorBody[problem](err); !ok || p.Title != "Busy" {
		t.Errorf("got %v, %v", p, ok)
	}
	if _, ok := source.ErrorBody[tag](err); ok {
		t.Error("a body without the required id was read as a tag")
	}
}

func TestCausesAreFoundThroughTheError(t *testing.T) {
	c := connect(t, answering(500, ""))
	if err := source.Do(t.Context(), c, &reset, nil, nil); !errors.Is(err, source.ErrOutcomeUnknown) || detailsOf(err).Attempts != 1 {
		t.Errorf("a write that met a 500 gave %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := source.Call(cancelled, c, &listTags, nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_, err := source.Call(t.Context(), c, &getTag, nil, nil)
	if fails(t, err, "ID"); detailsOf(err).Attempts != 0 {
		t.Error("a request without its path was sent")
	}
	c.Close()
	if _, err := readTag(t, c); !errors.Is(err, source.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestSecretsThatTheSourceRepeatsStayOutOfMessages(t *testing.T) {
	const echo = `bad: token-secret, key%2Fsecret, key\/secret, key\u002Fsecret, key&#47;secret, header-secret, usecret, dXNlcjpwYXNzLXNlY3JldA==, password=form-secret&a=b, {"newPassword": "body-secret"}`
	for _, n := range []*network{answering(400, echo), answering(200, `{"id":["token-secret"]}`)} {
		c := connectTo(t, &source.API{Name: "plant"}, "https://user:pass-secret@plant.test/?code=usecret", n,
			source.WithAuth(auth.Bearer("token-secret")), source.WithAuth(auth.QueryKey("key", "key/secret")), source.WithHeader("X-Own", "header-secret"))
		_, err := readTag(t, c)
		fails(t, err, "[hidden]")
		printed := fmt.Sprintf("%v %v %+v %#v %+v %#v %v", errors.Unwrap(err), err, err, err, c, c, c.Source())
		if strings.Contains(printed, "secret") || strings.Contains(printed, "dXNlcj") {
			t.Errorf("a secret is in %s", printed)
		}
	}
}

func TestShortPasswordIsHiddenWithoutGarblingWords(t *testing.T) {
	_, err := readTag(t, connect(t, answering(400, "user:p has no pressure tap"), source.WithAuth(auth.Basic("user", "p"))))
	fails(t, err, "user:[hidden] has no pressure tap")
}
