package paging

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Position is a place in a list, as text that can be stored. It is valid for the same operation
// with the same params, in any later release. The empty Position is the start of the list. A
// Position holds none of the client's credentials, and only hashes of the items.
type Position string

// An encoded Position is this version, a dot, and the URL-safe base64 of a state's JSON.
const positionVersion = "2"

// state is everything that a walker needs to continue. Users store its JSON, so keys cannot change.
type state struct {
	Operation string `json:"op"`
	Style     Style  `json:"style"`
	// Done is set after the last page of a list that cannot be polled for new items.
	Done bool `json:"done,omitzero"`
	// Link, or else Param, is the address of the next page; for an offsetPager, of the current one.
	Link  string     `json:"link,omitzero"`
	Param wire.Value `json:"param,omitzero"`
	// Read is the number of items on the page that was read last, and Size on the largest page.
	Read int `json:"read,omitzero"`
	Size int `json:"size,omitzero"`
	// Tail holds the last items read. For a timePager it holds all that were read at LastTime.
	Tail []fingerprint `json:"tail,omitzero"`
	// FirstPage is kept because some servers return it again for a page past the end.
	FirstPage pageSummary `json:"head,omitzero"`
	// Count is the number of items delivered. It can be compared with a total only if FromStart.
	Count     int64 `json:"count,omitzero"`
	FromStart bool  `json:"counted,omitzero"`

	// Total is the most recent total that the server sent, and MinTotal the smallest.
	Total    int64 `json:"total,omitzero"`
	MinTotal int64 `json:"leastTotal,omitzero"`
	// SameCursor is set if the last page returned the link or cursor that it was requested with.
	SameCursor bool `json:"repeats,omitzero"`
	// Stuck is set if the last page had no usable next link, so Link or Param is still its own.
	Stuck bool `json:"stuck,omitzero"`

	// OffsetStyle is the style of the offsetPager, if one is in use. It may be the rule's Fallback.
	OffsetStyle Style `json:"counting,omitzero"`
	// First and FirstUnknown are those of the Rule, corrected by what the responses have shown.
	First        int64 `json:"first,omitzero"`
	FirstUnknown bool  `json:"firstUnknown,omitzero"`
	// FirstPageStale is set if the list has shifted since FirstPage was read.
	FirstPageStale bool `json:"moved,omitzero"`
	// One of these is set once the server has shown if an offset may point into the middle of a page.
	AnyOffset      bool `json:"overlaps,omitzero"`
	WholePagesOnly bool `json:"aligned,omitzero"`

	// LastTime is the latest timestamp that was read, and PreviousTime the one before it.
	LastTime     wire.Value `json:"last,omitzero"`
	PreviousTime wire.Value `json:"before,omitzero"`
	// Exclusive is set once the server has left out the items at exactly the start time.
	Exclusive bool `json:"exclusive,omitzero"`
	// FullPages counts the pages of the largest size that had new items.
	FullPages int `json:"fullPages,omitzero"`
}

var errDamagedPosition = errors.New("the position to resume at is damaged, or from a later version of sturdy")

func (s *state) encode() Position {
	text, _ := json.Marshal(s) // its values are valid JSON
	return Position(positionVersion + "." + base64.RawURLEncoding.EncodeToString(text))
}

// Final reports whether p is the end of a list that cannot be polled for new items. That is so for
// most lists that are paged by links or cursors.
func (p Position) Final() bool {
	stored, _ := p.decode(&Rule{})
	return stored.Done
}

func (p Position) decode(rule *Rule) (state, error) {
	var stored struct {
		state
		Ties []uint64 `json:"ties"` // in version 1, the hashes of the items at LastTime
	}
	version, encoded, _ := strings.Cut(string(p), ".")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	knownVersion := version == "1" || version == positionVersion
	if !knownVersion || err != nil || json.Unmarshal(text, &stored) != nil || stored.Read < 0 || stored.Size < 0 {
		return state{}, errDamagedPosition
	}
	s := stored.state
	// Version 1 has fingerprints only in the time style. Its offset is that of the next unread item,
	// which needs no conversion: Param means the same while Read is zero.
	if version == "1" {
		for _, hash := range stored.Ties {
			s.Tail = append(s.Tail, fingerprint{JSON: hash})
		}
		if s.PreviousTime = s.Param; s.Style == Offset || s.Style == PageNumber {
			s.OffsetStyle, s.First, s.PreviousTime = s.Style, int64(rule.First), wire.Value{}
		}
	}
	return s, nil
}

// startState decodes a position, and checks that it belongs to the operation and its rule.
func startState(p Position, operation string, rule *Rule) (state, error) {
	if p == "" {
		return state{Operation: operation, Style: rule.Style}, nil
	}
	s, err := p.decode(rule)
	switch style := cmp.Or(s.OffsetStyle, s.Style); {
	case err != nil:
		return s, err
	case s.Operation != operation, style != rule.Style && (s.OffsetStyle == "" || style != rule.Fallback):
		return s, fmt.Errorf("the position to resume at belongs to %q paged by %q, but this is %s paged by %s",
			s.Operation, style, operation, rule.Style)
	case s.OffsetStyle != "" && (style != Offset && style != PageNumber || len(s.Tail) > 0 && s.Read == 0):
		return s, errDamagedPosition
	}
	s.Style = rule.Style
	return s, nil
}
