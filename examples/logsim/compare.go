package logsim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// A Comparison says how what was delivered differs from what a [Service] holds.
type Comparison struct {
	// Records is how many logs were to be delivered.
	Records int
	// Lost counts the logs that are missing from either output.
	Lost int
	// Partial counts the logs that were delivered from a reading that never finished.
	Partial int
	// Duplicates counts the events that Splunk received again with the same batch ID and index.
	Duplicates int
	// Moved counts the logs that were delivered under more than one batch ID or index.
	Moved int
	// Changed counts the batches that were delivered with different contents.
	Changed int
	// Wrong counts the delivered records that the service does not hold in that form.
	Wrong int
}

// Err returns an error unless duplicates are the only difference.
func (c Comparison) Err() error {
	var errs []error
	note := func(n int, what string) {
		if n > 0 {
			errs = append(errs, fmt.Errorf("%d %s", n, what))
		}
	}
	note(c.Lost, "logs are lost")
	note(c.Partial, "logs come from an attempt that did not finish")
	note(c.Moved, "logs arrived under more than one batch id or index")
	note(c.Changed, "batches arrived with different contents")
	note(c.Wrong, "records are not what the source holds")
	return errors.Join(errs...)
}

// A place is a record's batch ID and its index in that batch.
type place struct {
	batch string
	index int
}

// A delivery is one arrival of a record at an output.
type delivery struct {
	place
	record []byte
	// event is nil for a line of a file.
	event *Event
}

// Compare compares the service's logs from before a time with a collector's events and with the JSON
// Lines files in a directory. Later logs may be missing, but are otherwise checked in the same way.
// Compare does not look at the connector's store.
func Compare(s *Service, before time.Time, events []Event, dir string) (Comparison, error) {
	deliveries, err := readFiles(os.DirFS(dir))
	if err != nil {
		return Comparison{}, err
	}
	for _, e := range events {
		index, err := strconv.Atoi(e.Fields["batch_index"])
		if err != nil || e.Fields["batch_id"] == "" {
			return Comparison{}, fmt.Errorf("an event does not say where in which batch it stands: %v", e.Fields)
		}
		deliveries = append(deliveries, delivery{place{e.Fields["batch_id"], index}, e.Event, &e})
	}
	return s.compare(before, deliveries), nil
}

func readFiles(dir fs.FS) (deliveries []delivery, _ error) {
	names, _ := fs.Glob(dir, "*.jsonl") // the pattern is valid
	for _, name := range names {
		lines, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		at := place{batch: strings.TrimSuffix(name, ".jsonl")}
		for line := range bytes.Lines(lines) {
			deliveries = append(deliveries, delivery{place: at, record: bytes.TrimSuffix(line, []byte("\n"))})
			at.index++
		}
	}
	return deliveries, nil
}

func (s *Service) compare(before time.Time, deliveries []delivery) Comparison {
	c := Comparison{Records: s.count(before)}
	type outcome struct {
		first                          place
		filed, indexed, partial, moved bool
	}
	outcomes, contents, changed := make([]outcome, max(c.Records, s.count(time.Now()))), map[place][]byte{}, map[string]bool{}
	for _, d := range deliveries {
		if earlier, seen := contents[d.place]; seen && !bytes.Equal(earlier, d.record) {
			changed[d.batch] = true
		}
		contents[d.place] = d.record
		n, finished, intact := s.recognise(d)
		if !intact || n >= len(outcomes) {
			c.Wrong++
			continue
		}
		f := &outcomes[n]
		if !f.filed && !f.indexed {
			f.first = d.place
		}
		c.Duplicates += oneIf(d.event != nil && f.indexed && f.first == d.place)
		f.filed, f.indexed = f.filed || d.event == nil, f.indexed || d.event != nil
		f.partial, f.moved = f.partial || !finished, f.moved || f.first != d.place
	}
	for n, f := range outcomes {
		c.Lost += oneIf(n < c.Records && (!f.filed || !f.indexed))
		c.Partial += oneIf(f.partial)
		c.Moved += oneIf(f.moved)
	}
	c.Changed = len(changed)
	return c
}

func oneIf(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// recognise returns the number of the log that was delivered, whether the reading that
// served it was finished, and whether it is as the service served it.
func (s *Service) recognise(d delivery) (n int, finished, intact bool) {
	var log struct {
		Number  int `json:"MessageGuid,string"`
		Reading int `json:"CorrelationId,string"`

		IntegrationFlowName string
		LogEnd              time.Time
		PayloadSize         json.Number
	}
	if json.Unmarshal(d.record, &log) != nil || log.Number < 0 {
		return 0, false, false
	}
	n, when := log.Number, s.timeOf(log.Number).UnixMilli()
	known, finished := s.reading(log.Reading)
	intact = known && log.IntegrationFlowName == flowName && log.LogEnd.UnixMilli() == when &&
		log.PayloadSize.String() == strconv.FormatInt(sizeOf(n), 10)
	if d.event != nil {
		seconds, err := d.event.Time.Float64()
		intact = intact && err == nil && int64(math.Round(seconds*1000)) == when
	}
	return n, finished, intact
}
