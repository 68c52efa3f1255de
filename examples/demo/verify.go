package main

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/sturdy/sturdy/examples/connector"
	"github.com/sturdy/sturdy/examples/historian"
	"github.com/sturdy/sturdy/generated/abbkm"
)

// tally compares what was stored with what the historian holds.
type tally struct{ held, arrived, surplus int }

func verify(history historian.History, store *connector.Memory) tally {
	var t tally
	for tag, samples := range history {
		t.held += len(samples)
		awaited := map[int64]abbkm.Sample{}
		for _, sample := range samples {
			awaited[sample.Time.UnixNano()] = sample
		}
		for _, got := range store.Samples(tag) {
			if want, ok := awaited[got.Time.UnixNano()]; ok && got.Quality == want.Quality && reflect.DeepEqual(got.Value, want.Value) {
				t.arrived++
				delete(awaited, got.Time.UnixNano())
			} else {
				t.surplus++
			}
		}
	}
	return t
}

func (t tally) String() string {
	return fmt.Sprintf("%d of %d; %d lost, %d repeated or altered", t.arrived, t.held, t.held-t.arrived, t.surplus)
}

func (t tally) err() error {
	if t.arrived < t.held || t.surplus > 0 {
		return errors.New("the copy differs from the history: " + t.String())
	}
	return nil
}
