package sourcetest_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

func TestScriptedFaultsCostOneAttemptEach(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		stub := sourcetest.On(fake, &abbkm.OpGetTag).Return(&abbkm.Tag{ID: "a"}).
			Script(sourcetest.Fault{Reset: true}, sourcetest.Fault{Status: 502, Body: "<html>"}, sourcetest.Fault{CutBody: true})
		tag, err := connect(t, fake, abbkm.New).GetTag(t.Context(), &abbkm.GetTagParams{ID: "a"})
		if calls := stub.Calls(); err != nil || tag.ID != "a" || len(calls) != 4 || calls[3].Attempt != 4 {
			t.Errorf("got %v, %v after %d requests", tag, err, len(calls))
		}
	})
}

func TestOnlyALostOrCutResponseLetsAWriteTakeEffect(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		var writes atomic.Int32
		stub := sourcetest.On(fake, &abbkm.OpUpdateTag).Answer(func(*abbkm.UpdateTagParams) (*abbkm.Tag, error) {
			writes.Add(1)
			return &abbkm.Tag{}, nil
		})
		km := connect(t, fake, abbkm.New)
		for _, c := range []struct {
			fault  sourcetest.Fault
			writes int32
		}{{sourcetest.Fault{Reset: true}, 0}, {sourcetest.Fault{Status: 500}, 0}, {sourcetest.Fault{LoseAnswer: true}, 1},
			{sourcetest.Fault{CutBody: true}, 1}} {
			stub.Script(c.fault)
			_, err := km.UpdateTag(t.Context(), &abbkm.UpdateTagParams{ID: "a"})
			if got := writes.Swap(0); !errors.Is(err, source.ErrOutcomeUnknown) || got != c.writes {
				t.Errorf("%#v: got %v after %d writes", c.fault, err, got)
			}
		}
	})
}

func TestRetryAfterAndDelayPassInVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := sourcetest.New(t)
		stub := sourcetest.On(fake, &abbkm.OpListTags).Return(&abbkm.TagPage{}).
			Script(sourcetest.Fault{Status: 429, RetryAfter: 89500 * time.Millisecond}, sourcetest.Fault{Delay: time.Hour})
		if _, err := connect(t, fake, abbkm.New).ListTags(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		calls := stub.Calls()
		if pause, timeout := calls[1].Time.Sub(calls[0].Time), calls[2].Time.Sub(calls[1].Time); pause != 90*time.Second ||
			timeout != 30*time.Second {
			t.Errorf("the client paused for %s and timed out after %s", pause, timeout)
		}
	})
}

func TestScriptedFaultsComeFirstAndInjectedOnesOpenTheBreaker(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		sourcetest.On(fake, &abbkm.OpListTags).Return(&abbkm.TagPage{}).Script(sourcetest.Fault{})
		fake.Inject(func(sourcetest.Request) sourcetest.Fault { return sourcetest.Fault{Reset: true} })
		km := connect(t, fake, abbkm.New)
		if _, err := km.ListTags(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		var err error
		for range 6 {
			_, err = km.ListEvents(t.Context(), nil)
		}
		if !errors.Is(err, source.ErrCircuitOpen) || km.Source().Snapshot().Breaker != resilience.BreakerOpen {
			t.Errorf("got %v", err)
		}
	})
}

func TestAFaultFromTheFunctionCarriesItsTypedBodyAndHeaders(t *testing.T) {
	fake := sourcetest.New(t)
	sourcetest.On(fake, &abbkm.OpGetTag).Answer(func(p *abbkm.GetTagParams) (*abbkm.Tag, error) {
		return nil, sourcetest.Fault{Status: 404, Body: &abbkm.Problem{Title: "no " + p.ID}, Header: http.Header{"x-id": {"7"}}}
	})
	var info source.ResponseInfo
	_, err := connect(t, fake, abbkm.New).GetTag(t.Context(), &abbkm.GetTagParams{ID: "a"}, source.CaptureResponse(&info))
	if problem, _ := source.ErrorBody[abbkm.Problem](err); problem.Title != "no a" || info.StatusCode != http.StatusNotFound ||
		info.Header.Get("X-Id") != "7" {
		t.Errorf("got %v with %+v", err, info)
	}
}

func TestARawSuccessGoesThroughTheClientsDecoding(t *testing.T) {
	fake := sourcetest.New(t)
	sourcetest.On(fake, &abbkm.OpGetAvailability).Script(sourcetest.Fault{Status: 200, Body: `{}`})
	if _, err := connect(t, fake, abbkm.New).GetAvailability(t.Context(), nil); err == nil ||
		!strings.Contains(err.Error(), "available") {
		t.Errorf("got %v", err)
	}
}
