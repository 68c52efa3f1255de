// Package historian simulates a plant historian that throttles, drops connections and goes down. It
// serves the client in generated/abbkm through a sourcetest fake.
package historian

import (
	"math"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

const (
	samplesPerTag = 6000
	pageSize      = 250
)

// Start is the time of each tag's first sample. The others follow a second apart.
var Start = time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC)

var tags = []abbkm.Tag{
	{ID: "FT-100"}, {ID: "FT-200"}, {ID: "LT-103"}, {ID: "LT-203"},
	{ID: "PT-102"}, {ID: "PT-202"}, {ID: "TT-101"}, {ID: "TT-201"},
}

// History is the samples of each tag, oldest first.
type History map[string][]abbkm.Sample

// Simulate sets up a fake as the historian, and returns all its samples. It calls announce when each
// kind of fault begins.
func Simulate(fake *sourcetest.Fake, announce func(string)) History {
	history := generateHistory()
	sourcetest.On(fake, &abbkm.OpGetAvailability).Return(&abbkm.Availability{Available: true})
	sourcetest.Paged(sourcetest.On(fake, &abbkm.OpListTags), pageSize, func(*abbkm.ListTagsParams) ([]abbkm.Tag, error) {
		return tags, nil
	})
	sourcetest.Paged(sourcetest.On(fake, &abbkm.OpListSamples), pageSize, history.samples)
	fake.Inject((&faultSchedule{announce: announce}).next)
	return history
}

func generateHistory() History {
	history := History{}
	for n, tag := range tags {
		for i := range samplesPerTag {
			value := math.Round(1000*(float64(10*n)+math.Sin(float64(i)/300))) / 1000
			sample := abbkm.Sample{Time: Start.Add(time.Duration(i) * time.Second), Value: &value, Quality: abbkm.QualityGood}
			if i%997 == 0 {
				sample.Value, sample.Quality = nil, abbkm.QualityBad
			}
			history[tag.ID] = append(history[tag.ID], sample)
		}
	}
	return history
}

func (h History) samples(p *abbkm.ListSamplesParams) ([]abbkm.Sample, error) {
	samples, known := h[p.Tag]
	if !known {
		return nil, sourcetest.Fault{Status: http.StatusNotFound, Body: abbkm.Problem{Title: "no such tag"}}
	}
	for len(samples) > 0 && p.From != nil && samples[0].Time.Before(*p.From) {
		samples = samples[1:]
	}
	for len(samples) > 0 && p.To != nil && !samples[len(samples)-1].Time.Before(*p.To) {
		samples = samples[:len(samples)-1]
	}
	return samples, nil
}
