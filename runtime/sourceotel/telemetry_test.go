package sourceotel_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourceotel"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

const (
	secret = "s3cr3t"
	server = ",server.address=localhost,server.port=443,sturdy.source=km,url.template=/tags/{id}"
)

// A fixture is a client with telemetry, on a shared source that a fake serves.
type fixture struct {
	t         *testing.T
	km        *abbkm.Client
	fake      *sourcetest.Fake
	getTag    *sourcetest.Stub[*abbkm.GetTagParams, *abbkm.Tag]
	telemetry *sourceotel.Telemetry
	spans     *tracetest.SpanRecorder
	reader    *sdkmetric.ManualReader
}

func withFixture(t *testing.T, propagator propagation.TextMapPropagator, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		r := &fixture{t: t, fake: sourcetest.New(t), spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
		r.getTag = sourcetest.On(r.fake, &abbkm.OpGetTag).Return(&abbkm.Tag{})
		var err error
		r.telemetry, err = sourceotel.New("km", sourceotel.Config{
			TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans)),
			MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader)),
			Propagator:     propagator,
		})
		r.check(err)
		cfg := source.Config{BaseURL: "https://localhost/api?key=" + secret}
		cfg.BackoffBaseMs, cfg.BackoffMaxMs, cfg.AllowedOrigins = new(1000), new(1000), []string{"https://127.0.0.1"}
		shared, err := source.Open(cfg, r.fake.Option(), r.telemetry.Option())
		r.check(err)
		defer shared.Close()
		r.km, err = abbkm.New(source.Config{}, source.WithSource(shared), abbkm.WithBearerToken(secret))
		r.check(err)
		test(t, r)
	})
}

func (r *fixture) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *fixture) call(ctx context.Context) error {
	_, err := r.km.GetTag(ctx, &abbkm.GetTagParams{ID: secret})
	return err
}

func formatAttributes(attributes ...attribute.KeyValue) string {
	set := attribute.NewSet(attributes...)
	return set.Encoded(attribute.DefaultEncoder())
}

// spanLines returns a line for each span and each of its events.
func (r *fixture) spanLines() (lines []string) {
	for _, s := range r.spans.Ended() {
		lines = append(lines, fmt.Sprintf("%s %s %s %s%s %s", s.SpanKind(), s.Name(), s.EndTime().Sub(s.StartTime()), s.Status().Code,
			s.Status().Description, formatAttributes(s.Attributes()...)))
		for _, e := range s.Events() {
			lines = append(lines, e.Name+" "+formatAttributes(e.Attributes...))
		}
	}
	return lines
}

// metricLines returns a line for each point of each metric.
func (r *fixture) metricLines() (lines []string) {
	var all metricdata.ResourceMetrics
	r.check(r.reader.Collect(r.t.Context(), &all))
	for _, m := range all.ScopeMetrics[0].Metrics {
		var numbers []metricdata.DataPoint[int64]
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			numbers = data.DataPoints
		case metricdata.Gauge[int64]:
			numbers = data.DataPoints
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				lines = append(lines, fmt.Sprintf("%s %g%s %s", m.Name, p.Sum, m.Unit, formatAttributes(p.Attributes.ToSlice()...)))
			}
		}
		for _, p := range numbers {
			lines = append(lines, fmt.Sprintf("%s %d %s", m.Name, p.Value, formatAttributes(p.Attributes.ToSlice()...)))
		}
	}
	return lines
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("no line\n%s\namong\n%s", line, strings.Join(got, "\n"))
		}
	}
}

func TestACallHasASpanForEachRequestByTheConventions(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, r *fixture) {
		r.getTag.Script(sourcetest.Fault{Delay: 2 * time.Second, Status: 429, RetryAfter: 5 * time.Second},
			sourcetest.Fault{Status: 307, Header: http.Header{"Location": {"/moved"}}}, sourcetest.Fault{Delay: time.Second})
		r.check(r.call(t.Context()))
		expect(t, r.spanLines(),
			"client GET /tags/{id} 2s Error error.type=429,http.request.method=GET,http.response.status_code=429"+server,
			"client GET /tags/{id} 0s Unset http.request.method=GET,http.request.resend_count=1,http.response.status_code=307"+server,
			"client GET /tags/{id} 1s Unset http.request.method=GET,http.request.resend_count=2,http.response.status_code=200"+server,
			// The 9s include the pause, and the 1s by which the client spaces requests after a pause.
			"internal abbkm.GetTag 9s Unset sturdy.operation=GetTag,sturdy.source=km",
			"source paused sturdy.wait=5", "retrying sturdy.wait=1", "concurrency limit changed sturdy.concurrency.limit=2")
		spans := r.spans.Ended()
		if call := spans[len(spans)-1]; len(spans) != 4 || slices.ContainsFunc(spans[:3], func(s sdktrace.ReadOnlySpan) bool {
			return !s.Parent().Equal(call.SpanContext())
		}) {
			t.Errorf("of %d spans, three are not the children of the last", len(spans))
		}
		expect(t, r.metricLines(),
			"http.client.request.duration 2s error.type=429,http.request.method=GET,http.response.status_code=429"+server,
			"http.client.request.duration 1s http.request.method=GET,http.response.status_code=200"+server,
			"sturdy.call.duration 9s sturdy.operation=GetTag,sturdy.source=km",
			"sturdy.retries 1 error.type=429,sturdy.operation=GetTag,sturdy.source=km", "sturdy.pauses 1 sturdy.source=km")
	})
}

func TestAFailedCallHasItsTypeAndNoSecretFromTheResponse(t *testing.T) {
	for errorType, fault := range map[string]sourcetest.Fault{
		"404":        {Status: 404, Body: abbkm.Problem{Title: "no tag " + secret}},
		"decoding":   {Status: 200, Body: `["` + secret + `"]`},
		"connection": {CutBody: true},
		"timeout":    {Delay: time.Hour},
		"redirect":   {Status: 302, Header: http.Header{"Location": {"https://127.0.0.2/" + secret}}},
	} {
		withFixture(t, nil, func(t *testing.T, r *fixture) {
			r.fake.Inject(func(sourcetest.Request) sourcetest.Fault { return fault })
			err, lines := r.call(t.Context()), strings.Join(append(r.spanLines(), r.metricLines()...), "\n")
			if err == nil || !strings.Contains(lines, "Error error.type="+errorType+",sturdy.operation=GetTag") ||
				strings.Contains(lines, secret) {
				t.Errorf("%s: got %v and\n%s", errorType, err, lines)
			}
		})
	}
}

func TestACancelledCallIsNotAnError(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, r *fixture) {
		r.getTag.Script(sourcetest.Fault{Delay: time.Hour})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if err, lines := r.call(ctx), r.spanLines(); err == nil || len(lines) != 2 ||
			strings.Contains(strings.ToLower(fmt.Sprint(lines)), "error") {
			t.Errorf("got %v and %q", err, lines)
		}
	})
}

func TestEachPageIsACall(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, r *fixture) {
		sourcetest.Paged(sourcetest.On(r.fake, &abbkm.OpListTags), 1,
			func(*abbkm.ListTagsParams) ([]abbkm.Tag, error) { return make([]abbkm.Tag, 3), nil })
		for _, err := range r.km.ListTagsAll(t.Context(), nil) {
			r.check(err)
			time.Sleep(time.Minute) // the caller's time is in no span
		}
		others := slices.DeleteFunc(r.spanLines(), func(line string) bool {
			return strings.HasPrefix(line, "internal abbkm.ListTags 0s Unset")
		})
		if len(r.spans.Ended()) != 6 || len(others) != 3 {
			t.Errorf("got %q", r.spanLines())
		}
	})
}

func TestTheTraceContextIsSentOnlyIfAskedAndOnlyToTheSource(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	for _, propagator := range []propagation.TextMapPropagator{nil, propagation.TraceContext{}} {
		withFixture(t, propagator, func(t *testing.T, r *fixture) {
			r.check(r.call(t.Context()))
			want := ""
			if call := r.spans.Ended()[1].SpanContext(); propagator != nil {
				want = fmt.Sprintf("00-%s-%s-01", call.TraceID(), call.SpanID())
			}
			if got := r.getTag.Calls()[0].HTTP.Header.Get("Traceparent"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}

			r.getTag.Script(sourcetest.Fault{Status: 307, Header: http.Header{"Location": {"https://127.0.0.1/file"}}})
			elsewhere := make(chan http.Header, 1)
			r.fake.Handle("/file", http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { elsewhere <- req.Header }))
			_ = r.call(t.Context()) // which fails on the empty response
			if got := (<-elsewhere).Get("Traceparent"); got != "" {
				t.Errorf("another origin got %q", got)
			}
		})
	}
}

func TestALinkToAnotherOriginGetsNoTraceContext(t *testing.T) {
	withFixture(t, propagation.TraceContext{}, func(t *testing.T, r *fixture) {
		stub := sourcetest.On(r.fake, &messagelogs.OpGetMessageLogs).Script(
			sourcetest.Fault{Status: 200, Body: `{"d":{"results":[],"__next":"https://127.0.0.1/more"}}`},
			sourcetest.Fault{Status: 200, Body: `{"d":{"results":[]}}`})
		logs, err := messagelogs.New(source.Config{}, source.WithSource(r.km.Source()))
		r.check(err)
		for _, err := range logs.GetMessageLogsAll(t.Context(), nil) {
			r.check(err)
		}
		if calls := stub.Calls(); calls[0].HTTP.Header["Traceparent"] == nil || calls[1].HTTP.Header["Traceparent"] != nil {
			t.Errorf("the source got %v, and the other origin %v", calls[0].HTTP.Header, calls[1].HTTP.Header)
		}
	})
}

func TestATokenRequestIsNotCountedAsPartOfTheCall(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, r *fixture) {
		r.fake.Handle("POST /token", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, secret)
		}))
		var err error
		r.km, err = abbkm.New(source.Config{}, source.WithSource(r.km.Source()),
			source.WithAuth(auth.ClientCredentials(auth.TokenEndpoint{URL: "https://localhost/token"}, "connector", secret)))
		r.check(err)
		defer r.km.Close()
		r.check(r.call(t.Context()))
		expect(t, r.spanLines(), "client POST 0s Unset http.request.method=POST,http.response.status_code=200,sturdy.source=km",
			"client GET /tags/{id} 0s Unset http.request.method=GET,http.response.status_code=200"+server)
	})
}

func TestWatchReportsThePoliciesUntilItIsUnregistered(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, r *fixture) {
		watch, err := r.telemetry.Watch(r.km.Source())
		r.check(err)
		r.check(r.call(t.Context())) // until credentials have worked once, calls go one at a time
		r.fake.Inject(func(sourcetest.Request) sourcetest.Fault { return sourcetest.Fault{Delay: time.Second, Status: 500} })
		for range 10 {
			go func() { _ = r.call(t.Context()) }()
		}
		synctest.Wait()
		expect(t, r.metricLines(), "sturdy.concurrency.limit 4 sturdy.source=km", "sturdy.concurrency.active 4 sturdy.source=km",
			"sturdy.concurrency.queued 6 sturdy.source=km", "sturdy.breaker.open 0 sturdy.source=km", "sturdy.paused 0 sturdy.source=km")

		time.Sleep(20 * time.Second)
		expect(t, r.metricLines(), "sturdy.breaker.open 1 sturdy.source=km",
			"sturdy.breaker.changes 1 sturdy.breaker.state=open,sturdy.source=km")
		_ = r.call(t.Context())
		expect(t, r.spanLines(), "internal abbkm.GetTag 0s Error error.type=circuit_open,sturdy.operation=GetTag,sturdy.source=km")

		r.check(watch.Unregister())
		if left := fmt.Sprint(r.metricLines()); strings.Contains(left, "sturdy.breaker.open") {
			t.Errorf("got %s", left)
		}
	})
}
