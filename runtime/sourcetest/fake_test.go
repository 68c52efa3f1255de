package sourcetest_test

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inMemoryAndOnLoopback runs a test in memory under synctest, and on loopback.
func inMemoryAndOnLoopback(t *testing.T, test func(*testing.T, *sourcetest.Fake)) {
	t.Run("memory", func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, sourcetest.New(t)) }) })
	t.Run("loopback", func(t *testing.T) { test(t, sourcetest.NewLoopback(t)) })
}

// connect returns a client of the fake that retries at once.
func connect[C io.Closer](t *testing.T, fake *sourcetest.Fake, newClient func(source.Config, ...source.Option) (C, error)) C {
	t.Helper()
	cfg := fake.Config()
	cfg.BackoffBaseMs, cfg.BackoffMaxMs = new(0), new(0)
	client, err := newClient(cfg, fake.Option())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func collect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func TestAnswerGetsTheParamsAndCallsShowTheEncodedRequest(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		update := sourcetest.On(fake, &abbkm.OpUpdateTag).Answer(func(p *abbkm.UpdateTagParams) (*abbkm.Tag, error) {
			return &abbkm.Tag{ID: p.ID, Unit: p.Body.Unit}, nil
		})
		tag, err := connect(t, fake, abbkm.New).UpdateTag(t.Context(), &abbkm.UpdateTagParams{
			ID: "TT/101", Body: abbkm.TagPatch{Unit: new("kPa"), Note: wire.Null[string]()},
		})
		if err != nil || tag.ID != "TT/101" || *tag.Unit != "kPa" {
			t.Fatalf("got %+v, %v", tag, err)
		}
		call := update.Calls()[0]
		if got := fmt.Sprintf("%s %s %s", call.HTTP.Method, call.HTTP.RequestURI,
			call.Body); got != `PATCH /tags/TT%2F101 {"note":null,"unit":"kPa"}` {
			t.Errorf("the request is %s", got)
		}
		if !call.Params.Body.Note.IsNull() {
			t.Errorf("the params are %+v", call.Params)
		}
	})
}

func TestCallsKeepTheirParamsWhenTheCallerReusesThemOrGivesNil(t *testing.T) {
	fake := sourcetest.New(t)
	list := sourcetest.On(fake, &abbkm.OpListTags).Return(&abbkm.TagPage{})
	km, params := connect(t, fake, abbkm.New), &abbkm.ListTagsParams{Area: new("kiln")}
	_, first := km.ListTags(t.Context(), params)
	params.Area = new("mill")
	_, second := km.ListTags(t.Context(), nil)
	if err := errors.Join(first, second); err != nil {
		t.Fatal(err)
	}
	if calls := list.Calls(); *calls[0].Params.Area != "kiln" || calls[1].Params.Area != nil {
		t.Errorf("got %+v and %+v", calls[0].Params, calls[1].Params)
	}
}

func TestMemoryServesClientsThatShareASourceAtAnyBaseURL(t *testing.T) {
	fake := sourcetest.New(t)
	stub := sourcetest.On(fake, &abbkm.OpGetAvailability).Return(&abbkm.Availability{})
	shared, err := source.Open(source.Config{BaseURL: "https://127.0.0.1:2/api"}, fake.Option())
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	km, err := abbkm.New(source.Config{}, source.WithSource(shared))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := km.GetAvailability(t.Context(), nil); err != nil || stub.Calls()[0].HTTP.URL.Path != "/api/availability" {
		t.Errorf("got %v after %v", err, stub.Calls())
	}
}

func TestHandleServesAuthenticationRequests(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		fake.Handle("GET /{$}", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-CSRF-Token", "fresh")
		}))
		update := sourcetest.On(fake, &abbkm.OpUpdateTag).Return(&abbkm.Tag{})
		km := connect(t, fake, func(cfg source.Config, opts ...source.Option) (*abbkm.Client, error) {
			return abbkm.New(cfg, append(opts, abbkm.WithBasicAuth("plant", "secret"), source.WithAuth(auth.CSRF("/")))...)
		})
		if _, err := km.UpdateTag(t.Context(), &abbkm.UpdateTagParams{ID: "a"}); err != nil {
			t.Fatal(err)
		}
		req := update.Calls()[0].HTTP
		if user, _, _ := req.BasicAuth(); user != "plant" || req.Header.Get("X-CSRF-Token") != "fresh" {
			t.Errorf("got %v", req.Header)
		}
	})
}

// recordingT records error messages instead of failing the test.
type recordingT struct {
	testing.TB
	messages chan string
}

func (f recordingT) Error(args ...any) { f.messages <- fmt.Sprint(args...) }

func TestAMisuseFailsTheCallAndIsReportedOnce(t *testing.T) {
	type getTag = *sourcetest.Stub[*abbkm.GetTagParams, *abbkm.Tag]
	failing := func(err error) func(getTag) {
		return func(s getTag) { s.Answer(func(*abbkm.GetTagParams) (*abbkm.Tag, error) { return nil, err }) }
	}
	for want, arrange := range map[string]func(getTag){
		"no response is set; set one with sourcetest.On(fake, &abbkm.OpGetTag)": func(getTag) {},
		"unexpected tag":        failing(errors.New("unexpected tag")),
		"needs Status or Reset": failing(sourcetest.Fault{CutBody: true}),
		"the body of a 404 is declared as abbkm.Problem, and the fault's is abbkm.Tag": failing(sourcetest.Fault{Status: 404,
			Body: abbkm.Tag{}}),
		"a Body needs a Status": func(s getTag) { s.Script(sourcetest.Fault{Body: "x"}) },
		"needs a paged operation": func(s getTag) {
			sourcetest.Paged(s, 1, func(*abbkm.GetTagParams) ([]int, error) { return nil, nil })
		},
		"panic: broken": func(s getTag) { s.Answer(func(*abbkm.GetTagParams) (*abbkm.Tag, error) { panic("broken") }) },
	} {
		test := recordingT{t, make(chan string, 10)}
		fake := sourcetest.New(test)
		arrange(sourcetest.On(fake, &abbkm.OpGetTag))
		_, callErr := connect(t, fake, abbkm.New).GetTag(t.Context(), &abbkm.GetTagParams{ID: "a"})
		if closeErr := fake.Close(); callErr == nil || closeErr == nil || len(test.messages) != 1 {
			t.Fatalf("%s: the call gave %v, Close %v, and the test has %d failures", want, callErr, closeErr, len(test.messages))
		}
		if got := <-test.messages; !strings.Contains(got, "abbkm.GetTag (GET /tags/a): ") || !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAClientWithoutTheOptionFailsTheTest(t *testing.T) {
	fake := sourcetest.NewLoopback(nil)
	km, err := abbkm.New(fake.Config())
	if err != nil {
		t.Fatal(err)
	}
	defer km.Close()
	_, callErr := km.GetAvailability(t.Context(), nil)
	if slices.ContainsFunc([]error{callErr, fake.Close()}, func(err error) bool {
		return !strings.Contains(fmt.Sprint(err), "the fake's Option")
	}) {
		t.Errorf("got %v and %v", callErr, fake.Close())
	}
}
