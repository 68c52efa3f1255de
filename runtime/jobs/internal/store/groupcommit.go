package store

import (
	"context"
	"sync"
)

// maxChangesPerCommit keeps a shared transaction short.
const maxChangesPerCommit = 64

// A pendingChange waits for a shared transaction.
type pendingChange struct {
	change      func(*Tx) error
	afterCommit []func()
	// done receives whether the change was committed.
	done chan bool
}

type pendingChanges struct {
	mu   sync.Mutex
	list []*pendingChange
	// committing is set while a goroutine works through the list.
	committing bool
}

// UpdateTogether is [Store.Update] for a change that may share its transaction with others that are
// waiting, which saves most of the writes to the disk when many jobs end at once. If that transaction
// fails, the change runs again in one of its own. It must allow for having taken effect already.
func (s *Store) UpdateTogether(change func(*Tx) error) error {
	p := &pendingChange{change: change, done: make(chan bool, 1)}
	s.pending.mu.Lock()
	if s.pending.list = append(s.pending.list, p); !s.pending.committing {
		s.pending.committing = true
		go s.commitPending()
	}
	s.pending.mu.Unlock()
	if !<-p.done {
		return s.Update(context.Background(), change)
	}
	for _, do := range p.afterCommit {
		do()
	}
	return nil
}

func (s *Store) commitPending() {
	for {
		s.pending.mu.Lock()
		count := min(len(s.pending.list), maxChangesPerCommit)
		changes := s.pending.list[:count]
		if s.pending.list, s.pending.committing = s.pending.list[count:], count > 0; count == 0 {
			s.pending.list = nil
		}
		s.pending.mu.Unlock()
		if count == 0 {
			return
		}
		_, err := s.update(context.Background(), func(t *Tx) error {
			for _, p := range changes {
				if err := p.change(t); err != nil {
					return err
				}
				p.afterCommit, t.afterCommit, t.offeredFlow = t.afterCommit, nil, ""
			}
			return nil
		})
		for _, p := range changes {
			p.done <- err == nil
		}
	}
}
