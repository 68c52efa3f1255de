package connector

import (
	"context"
	"sync"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/paging"
)

// Memory is a [Store] that stands in for a database. Its zero value is empty.
type Memory struct {
	mu   sync.Mutex
	tags map[string]paging.Page[abbkm.Sample]
}

// Position implements [Store].
func (m *Memory) Position(_ context.Context, tag string) (paging.Position, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tags[tag].Next, nil
}

// Save implements [Store].
func (m *Memory) Save(_ context.Context, tag string, page paging.Page[abbkm.Sample]) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tags == nil {
		m.tags = map[string]paging.Page[abbkm.Sample]{}
	}
	page.Items = append(m.tags[tag].Items, page.Items...)
	m.tags[tag] = page
	return nil
}

// Samples returns all that was saved for a tag, in the order of saving.
func (m *Memory) Samples(tag string) []abbkm.Sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tags[tag].Items
}
