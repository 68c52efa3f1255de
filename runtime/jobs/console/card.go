package console

import (
	"cmp"
	"slices"
)

// A level says how much something needs the operator. Each has a shape of its own.
type level int

const (
	fine level = iota
	busy
	troubled
	failed
)

// String returns the name of the level's style and icon.
func (l level) String() string { return [...]string{"fine", "busy", "troubled", "failed"}[l] }

// A card shows an input, an output or a source.
type card struct {
	Of   subject
	Name string
	condition
	Facts []fact

	LastError *failure
	History   *history
	Failures  []failure
	Button    *button
	// More leads from the overview to the card with the settings.
	More       string
	HasBatches bool

	Notice  *notice
	Batches *batchList
	Form    *form
}

// A condition is the state of a card's subject in words.
type condition struct {
	Level level
	// State is a word or two, and Meaning says what follows from it.
	State, Meaning string
	// clause follows the name in the verdict, if the level is one of trouble.
	clause string
}

// A fact has a text, a time or both, and may have a note in small letters.
type fact struct {
	Label, Text, Note string
	At                *moment
}

// when returns a fact that is a time, or else says otherwise.
func when(label string, at *moment, otherwise string) fact {
	if at == nil {
		return fact{Label: label, Text: otherwise}
	}
	return fact{Label: label, At: at}
}

// A failure is an error as it may be shown.
type failure struct {
	At   *moment
	Text errorText
	// Past says that all has gone well since.
	Past bool
}

// A button posts an action on a card's subject.
type button struct{ Action, Do, Label string }

// worseFirst leaves cards that are well in their order, or each would jump whenever it runs.
func worseFirst(a, b *card) int { return cmp.Compare(max(b.Level, busy), max(a.Level, busy)) }

func troubleFirst(cards []*card) []*card {
	return slices.SortedStableFunc(slices.Values(cards), worseFirst)
}
