package expect

import (
	"strings"
	"sync"
)

// A SyncBuffer is a text buffer that is safe for concurrent use.
type SyncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *SyncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *SyncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}
