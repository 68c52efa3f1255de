package jobs_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

type reading struct {
	Tag   string
	At    time.Time
	Value float64
}

func tagNames(count int) []string {
	tags := make([]string, count)
	for i := range tags {
		tags[i] = fmt.Sprintf(`\\North\TT-%06d.PV`, i)
	}
	return tags
}

// BenchmarkPlant collects one record for each tag of a plant in each round.
func BenchmarkPlant(b *testing.B) {
	for _, p := range []plant{
		{name: "50,000 keys", tags: 50_000, rounds: 3, sendTime: 200 * time.Millisecond, every: time.Minute, keyed: true},
		{name: "500,000 keys", tags: 500_000, rounds: 1, sendTime: 200 * time.Millisecond, every: 10 * time.Minute, keyed: true},
		{name: "5,000 inputs", tags: 5_000, rounds: 2, every: time.Minute},
	} {
		b.Run(p.name, func(b *testing.B) {
			defer measurePeakMemory(b)()
			for b.Loop() {
				p.run(b)
			}
		})
	}
}

// A plant is read by one keyed input, in which one key always fails, or by an input for each tag.
// Each range is rechecked a round later, so that later rounds do the work of a connector that has
// run for over an hour.
type plant struct {
	name            string
	tags, rounds    int
	sendTime, every time.Duration
	keyed           bool
}

func (p plant) inputs() (inputs []jobs.Input, recordsPerRound int) {
	tags := tagNames(p.tags)
	if !p.keyed {
		for i, tag := range tags {
			inputs = append(inputs, jobs.TimeInput(fmt.Sprint("tag-", i), "", func(_ context.Context, from, _ time.Time, emit jobs.Emit[reading]) error {
				return emit(reading{tag, from, 1.5})
			}))
		}
		return inputs, p.tags
	}
	list := func(context.Context) ([]string, error) { return tags, nil }
	return []jobs.Input{jobs.KeyedTimeInput("tags", "", list, func(_ context.Context, keys []string, from, _ time.Time, emit jobs.Emit[reading]) error {
		if slices.Contains(keys, tags[p.tags/3]) {
			return errDown
		}
		for _, key := range keys {
			if err := emit(reading{key, from, 1.5}); err != nil {
				return err
			}
		}
		return nil
	})}, p.tags - 1
}

// run reports the slowest round, from when it was due until its last record was sent. The first is
// due before Open. It also reports the slowest status and page of keys, while the connector works.
func (p plant) run(b *testing.B) {
	inputs, perRound := p.inputs()
	sent := make(chan int, p.tags)
	out := jobs.Output{Name: "slow", Send: func(_ context.Context, batch jobs.Batch) error {
		time.Sleep(p.sendTime)
		sent <- batch.Len()
		return nil
	}}
	cfg := jobs.Config{Store: newStore(b), InputDefaults: jobs.InputSettings{
		Schedule: p.every.String(), StartTime: rfc3339(time.Now().Unix() - 120), RecheckSeconds: new(p.every.Seconds()),
	}}
	began := time.Now()
	opened, err := jobs.Open(b.Context(), cfg, jobs.Connector{Name: "test", Inputs: inputs, Outputs: []jobs.Output{out}, Logger: slog.New(slog.DiscardHandler)})
	expect.NoError(b, err)
	defer opened.Close()
	n := (&node{Node: opened, f: &fixture{TB: b}}).start()
	defer n.stop()

	slowest := map[string]time.Duration{}
	measure := func(what string, since time.Time) { slowest[what] = max(slowest[what], time.Since(since)) }
	look := time.NewTicker(5 * time.Second)
	defer look.Stop()
	for round, records := 0, 0; round < p.rounds; {
		select {
		case count := <-sent:
			if records += count; records >= (round+1)*perRound {
				measure("round", began.Add(time.Duration(round)*p.every))
				round++
			}
		case <-look.C:
			asked := time.Now()
			n.status()
			if measure("status", asked); p.keyed {
				asked = time.Now()
				_, _, err := n.Keys(b.Context(), "tags", jobs.KeyQuery{Search: "tt-0", Limit: 100})
				expect.NoError(b, err)
				measure("keys", asked)
			}
		}
	}
	for what, took := range slowest {
		b.ReportMetric(took.Seconds(), "s/"+what)
	}
}
