package jsonscan

import (
	"bytes"
	"slices"
)

// Child locates one field's value, or one item, in the scanner's Data.
type Child struct {
	Key        []byte // nil for an item
	Start, End int
}

// AppendChildren moves past the array or object at Pos, and appends its items or fields to dst.
// The keys stay valid as long as Data does.
func (s *Scanner) AppendChildren(dst []Child) ([]Child, error) {
	closer := s.Data[s.Pos] + 2
	more, err := s.Open()
	for ; more; more, err = s.Next(closer) {
		var child Child
		if closer == '}' {
			if child.Key, err = s.Key(); err != nil {
				return dst, err
			}
			if len(s.scratch) > 0 && len(child.Key) > 0 && &child.Key[0] == &s.scratch[0] {
				child.Key = bytes.Clone(child.Key)
			}
		}
		s.Peek()
		child.Start = s.Pos
		if err := s.Skip(); err != nil {
			return dst, err
		}
		child.End = s.Pos
		dst = append(dst, child)
	}
	return dst, err
}

// Find moves to the value of a field of the object at Pos, or past the object if it lacks the field.
func (s *Scanner) Find(key string) (found bool, err error) {
	more, err := s.Open()
	for ; more; more, err = s.Next('}') {
		name, err := s.KeyOrNil()
		if err == nil && name != nil && string(name) == key {
			s.Peek()
			return true, nil
		}
		if err == nil {
			err = s.Skip()
		}
		if err != nil {
			return false, err
		}
	}
	return false, err
}

// Equal reports whether two JSON values are the same, ignoring escapes, the notation of numbers
// and the order of fields. Both must be valid, and have no white space around them.
func Equal(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, y := Scanner{Data: a}, Scanner{Data: b}
	switch {
	case startsNumber(a[0]) && startsNumber(b[0]):
		return normalize(a) == normalize(b)
	case a[0] != b[0]:
		return false
	case a[0] == '"':
		first, errA := x.Text()
		second, errB := y.Text()
		return errA == nil && errB == nil && bytes.Equal(first, second)
	case a[0] != '[' && a[0] != '{':
		return false
	}
	first, errA := x.AppendChildren(nil)
	second, errB := y.AppendChildren(nil)
	if errA != nil || errB != nil || len(first) != len(second) {
		return false
	}
	if a[0] == '{' {
		sortByKey(first)
		sortByKey(second)
	}
	for i, c := range first {
		if d := second[i]; !bytes.Equal(c.Key, d.Key) || !Equal(a[c.Start:c.End], b[d.Start:d.End]) {
			return false
		}
	}
	return true
}

func sortByKey(fields []Child) {
	slices.SortStableFunc(fields, func(a, b Child) int { return bytes.Compare(a.Key, b.Key) })
}

func startsNumber(first byte) bool { return first == '-' || first-'0' <= 9 }
