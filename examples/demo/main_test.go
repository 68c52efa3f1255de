package main

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/examples/connector"
	"github.com/sturdy/sturdy/examples/historian"
	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

func TestTheDemoShowsEveryPolicyAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := run(t.Context(), sourcetest.New(t), &out); err != nil {
			t.Fatalf("%v\n%s", err, &out)
		}
		for _, want := range []string{
			"throttles.*all callers wait 1s", "throttles.*after a 429", "throttles.*4 -> 2.*3 -> 4",
			"resets.*after a lost connection", "resets.*after a cut body",
			"goes down.*is not available.*is back.*is available",
			// The breaker opens and the read is interrupted at one instant, in no fixed order.
			"goes down.*breaker +open.*is back.*breaker +closed", "goes down.*read interrupted.*is back",
			"48000 of 48000; 0 lost, 0 repeated.*exactly once",
		} {
			if !regexp.MustCompile("(?s)" + want).MatchString(out.String()) {
				t.Errorf("the output does not match %s:\n%s", want, &out)
			}
		}
	})
}

func TestALostRepeatedOrAlteredSampleFailsTheDemo(t *testing.T) {
	a, b := abbkm.Sample{Time: time.Unix(1, 0), Value: new(1.0)}, abbkm.Sample{Time: time.Unix(2, 0)}
	for name, stored := range map[string][]abbkm.Sample{
		"lost": {a}, "repeated": {a, b, b}, "swapped for a repeat": {a, a}, "altered": {{Time: a.Time, Value: new(2.0)}, b},
	} {
		var store connector.Memory
		if err := store.Save(t.Context(), "tag", paging.Page[abbkm.Sample]{Items: stored}); err != nil {
			t.Fatal(err)
		}
		if result := verify(historian.History{"tag": {a, b}}, &store); result.err() == nil {
			t.Errorf("%s: got %s", name, result)
		}
	}
}
