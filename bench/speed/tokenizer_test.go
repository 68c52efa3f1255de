//go:build linux

package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-faster/jx"

	"github.com/sturdy/sturdy/runtime/wire"
)

// BenchmarkTokenizer shows why the codec has its own scanner. It compares the codec with jx code
// that is written for one type, checks no required field and keeps no unknown field. The second jx
// run also preallocates every row, which a real client could not do.
func BenchmarkTokenizer(b *testing.B) {
	const count = 1000
	data := shape(sample).list(count)
	b.Run("wire", func(b *testing.B) {
		var rows []struct {
			Good      *bool      `json:"good,omitzero"`
			Sequence  int64      `json:"sequence"`
			Tag       string     `json:"tag"`
			Timestamp time.Time  `json:"timestamp"`
			Unit      *string    `json:"unit,omitzero"`
			Value     float64    `json:"value"`
			Extra     wire.Extra `json:"-" wire:"extra"`
		}
		for b.Loop() {
			check(wire.Unmarshal(data, &rows))
		}
	})
	for _, capacity := range []int{0, count} {
		b.Run(fmt.Sprint("jx/capacity=", capacity), func(b *testing.B) {
			for b.Loop() {
				rows := make([]bareSample, 0, capacity)
				check(jx.DecodeBytes(data).Arr(func(d *jx.Decoder) error {
					rows = append(rows, bareSample{})
					return d.ObjBytes(rows[len(rows)-1].field)
				}))
			}
		})
	}
}

type bareSample struct {
	good      bool
	sequence  int64
	tag, unit string
	timestamp time.Time
	value     float64
}

func (s *bareSample) field(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "good":
		s.good, err = d.Bool()
	case "sequence":
		s.sequence, err = d.Int64()
	case "tag":
		s.tag, err = d.Str()
	case "unit":
		s.unit, err = d.Str()
	case "value":
		s.value, err = d.Float64()
	default:
		var text []byte
		if text, err = d.StrBytes(); err == nil {
			err = s.timestamp.UnmarshalText(text)
		}
	}
	return err
}
