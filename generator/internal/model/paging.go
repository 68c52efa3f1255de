package model

// The paging styles, as sturdy.yaml, the lock and the runtime's paging.Rule spell them.
const (
	LinkStyle       = "link"
	LinkHeaderStyle = "link-header"
	ODataStyle      = "odata"
	CursorStyle     = "cursor"
	OffsetStyle     = "offset"
	PageStyle       = "page"
	TimeStyle       = "time"
)

// Paging is an operation's paging rule. The runtime's paging.Rule documents the fields.
type Paging struct {
	// All and Pages are the methods that iterate.
	All, Pages      Symbol
	Style, Fallback string
	Inferred        bool
	Item            *Type
	// These are paths of JSON names in the response, except Last, which is in a page's last item.
	Items, Next, More, Done, Total, PageCount, Last []string
	NextHeader, TotalHeader                         string
	Param, FallbackParam, Limit                     InputPath
	DefaultLimit, First                             int
	FirstUnknown, Exclusive, Alone                  bool
	// These come from $metadata, and are not part of Text.
	Key, Order []string
	OrderParam InputPath
	// CountParam is found by its name, and is not part of Text either.
	CountParam InputPath

	Text PagingText
}

// Counter returns the input that takes an offset or a page number, or nil.
func (p *Paging) Counter() InputPath {
	if p.Style == OffsetStyle || p.Style == PageStyle {
		return p.Param
	}
	return p.FallbackParam
}

// InputPath is a field of the params struct, followed by any nested fields that lead to an input.
type InputPath []*Field

// PagingText is a rule as sturdy.yaml spells it, split into two lists of "key: value" entries.
type PagingText struct {
	// Core has the keys that stored positions depend on, such as style, items and param.
	Core string
	// Signals has the other keys, such as total, more and limit. It may be empty.
	Signals string
}

// String returns the whole rule as a YAML mapping.
func (t PagingText) String() string {
	if t.Signals == "" {
		return "{" + t.Core + "}"
	}
	return "{" + t.Core + ", " + t.Signals + "}"
}
