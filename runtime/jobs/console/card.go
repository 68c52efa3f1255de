package console

import (
	"cmp"
	"slices"
)

// A severity says how urgently something needs the operator. Each has its own icon and colour.
type severity int

const (
	inactive severity = iota
	healthy
	busy
	warning
	failed
)

// String returns the name of the severity's CSS class and icon.
func (s severity) String() string {
	return [...]string{"inactive", "healthy", "busy", "warning", "failed"}[s]
}

// IsProblem reports whether the operator should know.
func (s severity) IsProblem() bool { return s >= warning }

// A card shows an input, an output or a source. A brief card has only what the overall status and the
// filters need: its subject, name, state and delay.
type card struct {
	Of   subject
	Name string
	cardState
	Facts []fact
	// SecondReads counts the records that were delivered only when their range was read again.
	SecondReads string

	// Version changes when a notice on the card may have become untrue.
	Version string

	Delay         *delay
	RejectedUntil *displayTime
	LastError     *failure
	History       *history
	Failures      []failure
	Button        *button
	// SettingsLink leads from the overview to the card that has the settings.
	SettingsLink string
	HasBatches   bool
	// Keys links to a keyed input's keys: first to all of them, and then to those in each state.
	Keys []stateFilter

	Notice  *notice
	Batches *batchList
	Form    *form
}

// A cardState describes the state of a card's subject in words.
type cardState struct {
	Severity severity
	// State is the text of the badge, and Meaning explains it.
	State, Meaning string
	// phrase follows the name in the overall status, as in "input logs is parked".
	phrase string
}

// A fact is a labelled value on a card. It has a text, a time or both, and an optional note.
type fact struct {
	Label, Text, Note string
	At                *displayTime
}

// timeFact returns a fact that shows a time, or the text otherwise if at is nil.
func timeFact(label string, at *displayTime, otherwise string) fact {
	if at == nil {
		return fact{Label: label, Text: otherwise}
	}
	return fact{Label: label, At: at}
}

// A failure is an error that is safe to show.
type failure struct {
	At   *displayTime
	Text errorText
	// Past is true if the subject has recovered since.
	Past bool
}

// A delay says why a running attempt is held up, and what happens next.
type delay struct {
	Cause errorText
	// Next is followed by At, if that is set.
	Next string
	At   *displayTime
}

// A button posts an action on a card's subject.
type button struct{ Action, Do, Label string }

// worseFirst ranks idle and busy cards alike, or a card would move whenever its job runs.
func worseFirst(a, b *card) int { return cmp.Compare(max(b.Severity, busy), max(a.Severity, busy)) }

func sortedBySeverity(cards []*card) []*card {
	return slices.SortedStableFunc(slices.Values(cards), worseFirst)
}
