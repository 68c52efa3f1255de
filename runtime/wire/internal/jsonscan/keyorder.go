package jsonscan

// KeyOrder reads the keys of one type of object by expecting them in the order in which they came
// before. A server keeps its own order from row to row, even as optional fields come and go.
type KeyOrder struct {
	start ExpectedKey // its next is the first key of an object
	keys  []ExpectedKey
}

// ExpectedKey is one key of a KeyOrder.
type ExpectedKey struct {
	Index int // the key's position in the list that NewKeyOrder got

	next *ExpectedKey
	// The first 16 bytes of text are also kept as two words, which compare quickly.
	words, masks [2]uint64
	text         string
}

// NewKeyOrder takes each key as JSON, with its colon, and at first expects them in that order.
func NewKeyOrder(keys []string) *KeyOrder {
	o := &KeyOrder{keys: make([]ExpectedKey, len(keys))}
	last := &o.start
	for i, text := range keys {
		k := &o.keys[i]
		k.Index, k.text = i, text
		for j := range min(len(text), 16) {
			k.words[j/8] |= uint64(text[j]) << (j % 8 * 8)
			k.masks[j/8] |= 0xff << (j % 8 * 8)
		}
		last.next, last = k, k
	}
	return o
}

// Start returns what comes before the first key of an object.
func (o *KeyOrder) Start() *ExpectedKey { return &o.start }

// Learn records that the key with the given index has followed previous, and returns that key.
func (o *KeyOrder) Learn(previous *ExpectedKey, index int) *ExpectedKey {
	previous.next = &o.keys[index]
	return previous.next
}

// maxKeysMissing is how many keys in a row may be missing before TakeKeyAfter gives up.
const maxKeysMissing = 4

// TakeKeyAfter moves past the next key and its colon, if it is one of those that are expected after
// previous. Otherwise it returns nil.
func (s *Scanner) TakeKeyAfter(previous *ExpectedKey) *ExpectedKey {
	s.Peek()
	if s.Pos+16 > len(s.Data) {
		if k := previous.next; k != nil && s.Take(k.text) {
			return k
		}
		return nil
	}
	first, second := wordsOf((*[16]byte)(s.Data[s.Pos : s.Pos+16]))
	for k, missing := previous.next, 0; k != nil && missing <= maxKeysMissing; k, missing = k.next, missing+1 {
		if (first&k.masks[0]^k.words[0])|(second&k.masks[1]^k.words[1]) == 0 && (len(k.text) <= 16 || s.continuesWith(k.text)) {
			s.Pos += len(k.text)
			return k
		}
	}
	return nil
}

// continuesWith compares a text of at least 16 bytes, of which the first 16 are known to match.
func (s *Scanner) continuesWith(text string) bool {
	if s.Pos+len(text) > len(s.Data) {
		return false
	}
	for i := len(text) - 8; i > 8; i -= 8 {
		if wordAt(s.Data, s.Pos+i) != wordAt(bytesOf(text), i) {
			return false
		}
	}
	return true
}
