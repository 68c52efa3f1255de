package connector_test

import (
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/examples/connector"
	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

// setUp returns a connector to a historian with one tag of 25 samples, 10 a page.
func setUp(t *testing.T) (*connector.Connector, *sourcetest.Fake, *sourcetest.Stub[*abbkm.ListSamplesParams, *abbkm.SamplePage]) {
	fake := sourcetest.New(t)
	sourcetest.On(fake, &abbkm.OpListTags).Return(&abbkm.TagPage{Items: []abbkm.Tag{{ID: "TT-101"}}})
	samples := sourcetest.Paged(sourcetest.On(fake, &abbkm.OpListSamples), 10, func(*abbkm.ListSamplesParams) ([]abbkm.Sample, error) {
		return make([]abbkm.Sample, 25), nil
	})
	km, err := abbkm.New(fake.Config(), fake.Option())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { km.Close() })
	return &connector.Connector{Historian: km, Store: &connector.Memory{}, Log: slog.New(slog.DiscardHandler)}, fake, samples
}

func stored(c *connector.Connector) int { return len(c.Store.(*connector.Memory).Samples("TT-101")) }

func TestAnHourOfOutageLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, fake, _ := setUp(t)
		back := time.Now().Add(time.Hour)
		fake.Inject(func(r sourcetest.Request) sourcetest.Fault {
			return sourcetest.Fault{Reset: stored(c) > 0 && r.Time.Before(back)}
		})
		if err := c.Copy(t.Context(), time.Now()); err != nil || stored(c) != 25 || time.Now().Before(back) {
			t.Errorf("got %v with %d samples at %s", err, stored(c), time.Now())
		}
	})
}

func TestA403EndsTheCopyAndTheNextCopyResumesThere(t *testing.T) {
	c, _, samples := setUp(t)
	samples.Script(sourcetest.Fault{}, sourcetest.Fault{Status: http.StatusForbidden, Body: abbkm.Problem{Title: "not your area"}})
	from := time.Now()
	if problem, _ := source.ErrorBody[abbkm.Problem](c.Copy(t.Context(), from)); problem.Title != "not your area" || stored(c) != 10 {
		t.Fatalf("got %+v with %d samples", problem, stored(c))
	}
	if err := c.Copy(t.Context(), from); err != nil || stored(c) != 25 {
		t.Errorf("got %v with %d samples", err, stored(c))
	}
}
