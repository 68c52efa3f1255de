package changes

import (
	"encoding/json"
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// OperationSet is a set of operations. It is a bit set, because in a large spec thousands of types
// may each be used by thousands of operations.
type OperationSet struct {
	all     []string // the sorted Go names of the operations in either client
	members *big.Int // one bit for each name in all
}

// Len returns the number of operations in the set.
func (s *OperationSet) Len() (n int) {
	for _, word := range s.members.Bits() {
		n += bits.OnesCount(uint(word))
	}
	return n
}

// Names returns the Go names of the operations' methods, sorted.
func (s *OperationSet) Names() []string { return s.first(math.MaxInt) }

func (s *OperationSet) first(n int) []string {
	names := []string{}
	for i, word := range s.members.Bits() {
		for ; word != 0 && len(names) < n; word &= word - 1 {
			names = append(names, s.all[i*bits.UintSize+bits.TrailingZeros(uint(word))])
		}
	}
	return names
}

// MarshalJSON encodes the set as a list of names.
func (s *OperationSet) MarshalJSON() ([]byte, error) { return json.Marshal(s.Names()) }

// node is a vertex in the graph that leads from a symbol or a use to the operations that reach it.
type node struct {
	users []*node
	// operations is set in advance for a method, and otherwise once the node has been visited.
	operations *big.Int
	// index and lowLink are those of Tarjan's algorithm. They are 0 until the node is visited.
	index, lowLink int
}

func (n *node) usedBy(user *node) { n.users = append(n.users, user) }

// operationSets finds the operations that reach a node. It visits each node once.
type operationSets struct {
	all      []string
	distinct map[string]*OperationSet // by the bytes of the bit set
	visited  int
	stack    []*node
}

func newOperationSets(old, now *client) *operationSets {
	sets := &operationSets{distinct: map[string]*OperationSet{}}
	methods := slices.Concat(old.operations, now.operations)
	for _, method := range methods {
		sets.all = append(sets.all, method.Name)
	}
	slices.Sort(sets.all)
	sets.all = slices.Compact(sets.all)
	for _, method := range methods {
		i, _ := slices.BinarySearch(sets.all, method.Name)
		method.node.operations = new(big.Int).SetBit(new(big.Int), i, 1)
	}
	return sets
}

// using returns the operations that reach any of the nodes. Equal sets are the same pointer.
func (s *operationSets) using(nodes []*node) *OperationSet {
	members := new(big.Int)
	for _, n := range nodes {
		s.visit(n)
		members.Or(members, n.operations)
	}
	key := string(members.Bytes())
	if s.distinct[key] == nil {
		s.distinct[key] = &OperationSet{s.all, members}
	}
	return s.distinct[key]
}

// visit sets the operations of n and of all its users. Types that contain each other have the same
// operations, so it uses Tarjan's algorithm to find the strongly connected components.
func (s *operationSets) visit(n *node) {
	if n.operations != nil || n.index != 0 {
		return
	}
	s.visited++
	n.index, n.lowLink = s.visited, s.visited
	depth := len(s.stack)
	s.stack = append(s.stack, n)
	for _, user := range n.users {
		if s.visit(user); user.operations == nil { // the user is in the same component
			n.lowLink = min(n.lowLink, user.lowLink)
		}
	}
	if n.lowLink != n.index {
		return
	}
	component := s.stack[depth:]
	s.stack = s.stack[:depth]
	if len(component) == 1 && len(n.users) == 1 && n.users[0] != n {
		n.operations = n.users[0].operations // most nodes are fields, which can share their type's set
		return
	}
	operations := new(big.Int)
	for _, member := range component {
		for _, user := range member.users {
			if user.operations != nil {
				operations.Or(operations, user.operations)
			}
		}
	}
	for _, member := range component {
		member.operations = operations
	}
}
