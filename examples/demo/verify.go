package main

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/sturdy/sturdy/examples/connector"
	"github.com/sturdy/sturdy/examples/historian"
	"github.com/sturdy/sturdy/generated/abbkm"
)

// A comparison counts how the stored samples differ from those in the historian.
type comparison struct{ total, arrived, unexpected int }

func verify(history historian.History, store *connector.Memory) comparison {
	var t comparison
	for tag, samples := range history {
		t.total += len(samples)
		missing := map[int64]abbkm.Sample{}
		for _, sample := range samples {
			missing[sample.Time.UnixNano()] = sample
		}
		for _, got := range store.Samples(tag) {
			if want, ok := missing[got.Time.UnixNano()]; ok && got.Quality == want.Quality && reflect.DeepEqual(got.Value, want.Value) {
				t.arrived++
				delete(missing, got.Time.UnixNano())
			} else {
				t.unexpected++
			}
		}
	}
	return t
}

func (t comparison) String() string {
	return fmt.Sprintf("%d of %d; %d lost, %d repeated or altered", t.arrived, t.total, t.total-t.arrived, t.unexpected)
}

func (t comparison) err() error {
	if t.arrived < t.total || t.unexpected > 0 {
		return errors.New("the copy differs from the history: " + t.String())
	}
	return nil
}
