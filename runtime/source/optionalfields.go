package source

import (
	"cmp"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire"
)

// missingFields counts and logs each use of the setting OptionalFields.
type missingFields struct {
	logger *slog.Logger
	mu     sync.Mutex
	counts map[string]uint64
}

// tolerance returns nil if there are no patterns.
func (m *missingFields) tolerance(patterns []string) *wire.Tolerance {
	if len(patterns) == 0 {
		return nil
	}
	return &wire.Tolerance{Used: m.add, Allows: func(field string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(field)) // Validate has checked it
			return matches
		})
	}}
}

func (m *missingFields) add(field string, times int) {
	m.mu.Lock()
	if m.counts == nil {
		m.counts = map[string]uint64{}
	}
	m.counts[field] += uint64(times)
	total := m.counts[field]
	m.mu.Unlock()
	cmp.Or(m.logger, slog.Default()).Warn("a required field is missing or null, which OptionalFields allows",
		"field", field, "times", times, "total", total)
}

// MissingFields returns how often each field has been missing or null in a response that was
// accepted because of the setting OptionalFields. The keys are names such as "Sample.Value".
func (s *Source) MissingFields() map[string]uint64 {
	s.missing.mu.Lock()
	defer s.missing.mu.Unlock()
	return maps.Clone(s.missing.counts)
}
