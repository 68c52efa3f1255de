package source_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

func TestBaseURLKeepsItsPathAndQuery(t *testing.T) {
	for base, want := range map[string]string{
		"https://plant.test":                     "https://plant.test/tags/TT-1",
		"https://plant.test/a%2Fb/":              "https://plant.test/a%2Fb/tags/TT-1",
		"https://plant.test/api?sap-client=100":  "https://plant.test/api/tags/TT-1?sap-client=100",
		"https://user:password@plant.test:8443/": "https://plant.test:8443/tags/TT-1",
	} {
		n := answering(200, `{"id":"a"}`)
		if _, err := readTag(t, connectTo(t, &source.API{}, base, n)); err != nil || n.seen[0].URL.String() != want {
			t.Errorf("%s: sent %v, %v; want %s", base, n.seen[0].URL, err, want)
		}
	}
}

func TestParameterReplacesTheBaseURLsPairOfItsName(t *testing.T) {
	type params struct {
		Client string `query:"sap-client"`
	}
	n := answering(200, `{"id":"a"}`)
	op := &source.Op[*params, *tag]{Method: "GET", Path: "/tag", Responses: []source.Response{okJSON}}
	_, err := source.Call(t.Context(), connectTo(t, &source.API{}, "https://plant.test?sap-client=100&sap-language=DE", n), op, &params{"200"}, nil)
	if query := n.seen[0].URL.RawQuery; err != nil || query != "sap-language=DE&sap-client=200" {
		t.Errorf("sent %s, %v", query, err)
	}
}

func TestTheMoreParticularHeaderWins(t *testing.T) {
	n := answering(200, `{"id":"a"}`)
	c := connect(t, n, source.WithHeader("x-trace", "client"))
	for want, call := range map[string]struct {
		trace *string
		opts  []source.CallOption
	}{
		"client":    {},
		"parameter": {trace: new("parameter")},
		"call":      {new("parameter"), []source.CallOption{source.WithHeader("X-TRACE", "call")}},
	} {
		_, err := source.Call(t.Context(), c, &getTag, &tagParams{ID: "a", Trace: call.trace}, call.opts)
		if got := n.seen[len(n.seen)-1].Header.Values("X-Trace"); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("sent %q, %v; want %s", got, err, want)
		}
	}
	_, err := readTag(t, c, source.WithHeader("X-Trace", "a\r\nX-Admin: yes"))
	if fails(t, err, "line break"); detailsOf(err).Attempts != 0 {
		t.Error("it was sent")
	}
}

func TestNewRefusesInvalidSettings(t *testing.T) {
	shared, err := source.Open(source.Config{BaseURL: "https://plant.test"})
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	base := source.Config{BaseURL: "https://plant.test"}
	trusting, eager := base, base
	trusting.TLS.Trust, eager.MaxConcurrentRequests = "Any", new(9)
	for want, c := range map[string]struct {
		cfg  source.Config
		opts []source.Option
	}{
		"BaseUrl: missing":       {},
		"Tls":                    {trusting, []source.Option{source.WithTransport(&network{})}},
		"name of a header":       {base, []source.Option{source.WithHeader("a b", "c")}},
		"open a source for each": {source.Config{BaseURL: "https://other.test"}, []source.Option{source.WithSource(shared)}},
		"MaxConcurrentRequests":  {eager, []source.Option{source.WithSource(shared)}},
		"go to source.Open":      {base, []source.Option{source.WithSource(shared), source.WithTransport(&network{})}},
	} {
		if _, err := source.Connect(&source.API{Name: "plant"}, c.cfg, c.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSettingsComeFromTheConnectionThenTheSpec(t *testing.T) {
	api := &source.API{Defaults: resilience.Settings{MaxConcurrentRequests: new(2)}}
	cfg := source.Config{BaseURL: "https://plant.test"}
	for want, own := range map[int]*int{2: nil, 7: new(7)} {
		cfg.MaxConcurrentRequests = own
		shared, err := source.Open(cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer shared.Close()
		for _, opts := range [][]source.Option{nil, {source.WithSource(shared)}} {
			c, err := source.Connect(api, cfg, opts)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			if got := c.Source().Snapshot().Cap; got != want {
				t.Errorf("the cap is %d, want %d", got, want)
			}
		}
	}
}

func TestClientsOfOneSourceShareItsStateAndCloseApart(t *testing.T) {
	n := answering(200, `{"id":"a"}`)
	shared, err := source.Open(source.Config{BaseURL: "https://plant.test/one?client=100"}, source.WithTransport(n))
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	var clients []*source.Conn
	for _, base := range []string{"", "https://plant.test/two"} {
		c, err := source.Connect(&source.API{}, source.Config{BaseURL: base}, []source.Option{source.WithSource(shared)})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := readTag(t, c); err != nil {
			t.Fatal(err)
		}
		clients = append(clients, c)
	}
	if paths := n.seen[0].URL.RequestURI() + " " + n.seen[1].URL.RequestURI(); shared.Snapshot().Calls != 2 || paths != "/one/tags/TT-1?client=100 /two/tags/TT-1?client=100" {
		t.Errorf("the source counts %d calls, to %s", shared.Snapshot().Calls, paths)
	}

	// A limit cannot be lowered under calls that are already on their way.
	strict := &source.API{Defaults: resilience.Settings{MaxConcurrentRequests: new(1)}}
	if _, err := source.Connect(strict, source.Config{}, []source.Option{source.WithSource(shared)}); err == nil {
		t.Error("a spec's limit was dropped without a word")
	}

	clients[0].Close()
	if _, err := readTag(t, clients[0]); !errors.Is(err, source.ErrClosed) {
		t.Errorf("the closed client gave %v", err)
	}
	if _, err := readTag(t, clients[1]); err != nil {
		t.Errorf("the other client gave %v", err)
	}
}

func TestOperationWithoutAResultAsksForItsErrorsInJSON(t *testing.T) {
	n := answering(204, "")
	op := &source.Op[*noParams, source.NoContent]{Method: "POST", Path: "/", Responses: []source.Response{{Status: "default", Body: (*problem)(nil)}}}
	err := source.Do(t.Context(), connect(t, n), op, nil, nil)
	if got := n.seen[0].Header.Get("Accept"); err != nil || got != "application/json, */*;q=0.8" {
		t.Errorf("sent Accept: %s, %v", got, err)
	}
}
