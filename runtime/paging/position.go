package paging

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Position is a place in a result, as text that can be stored. It is valid for the
// same operation with the same params, in any later release. The empty Position is
// the start. It holds none of the client's credentials.
type Position string

// positionVersion opens each Position; URL-safe base64 of a state's JSON follows.
const positionVersion = "1."

type state struct {
	Operation string `json:"op"`
	Style     Style  `json:"style"`
	// Done is set after the last page of a style that cannot be asked for more.
	Done bool   `json:"done,omitzero"`
	Link string `json:"link,omitzero"`
	// Param is what to send, if not what the caller gave.
	Param wire.Value `json:"param,omitzero"`
	// Read counts the items that were read of the page whose number is Param.
	Read int `json:"read,omitzero"`
	// Last is the latest timestamp, and Ties the hashes of the items read at it.
	Last wire.Value `json:"last,omitzero"`
	Ties []uint64   `json:"ties,omitzero"`
}

func (s *state) position() Position {
	text, _ := json.Marshal(s) // its values are valid JSON
	return Position(positionVersion + base64.RawURLEncoding.EncodeToString(text))
}

// Final reports whether p follows the last page of a result that cannot be asked for
// more, as those paged by links or cursors cannot.
func (p Position) Final() bool {
	stored, _ := p.state()
	return stored.Done
}

func (p Position) state() (stored state, err error) {
	encoded, known := strings.CutPrefix(string(p), positionVersion)
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !known || err != nil || json.Unmarshal(text, &stored) != nil {
		return state{}, errors.New("the position to resume at is damaged, or from a later version of sturdy")
	}
	return stored, nil
}

// resume replaces a state at the start with the one in p.
func (s *state) resume(p Position) error {
	stored, err := p.state()
	if err != nil {
		return err
	}
	if stored.Operation != s.Operation || stored.Style != s.Style {
		return fmt.Errorf("the position to resume at is one of %q paged by %q, and this is %s paged by %s", stored.Operation, stored.Style, s.Operation, s.Style)
	}
	*s = stored
	return nil
}
