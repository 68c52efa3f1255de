package model

// Paging is how an operation's results continue. The fields mean what those of the
// runtime's paging.Rule do.
type Paging struct {
	// All and Pages are the methods that iterate.
	All, Pages Symbol
	// Style and Fallback are styles of package paging, in its spelling.
	Style, Fallback string
	Inferred        bool
	Item            *Type
	// These are paths of JSON names in the response, but for Last, which is one in the
	// last item of a page.
	Items, Next, More, Done, Total, PageCount, Last []string
	NextHeader, TotalHeader                         string
	Param, FallbackParam, Limit                     InputPath
	DefaultLimit, First                             int
	FirstUnknown, Exclusive, Alone                  bool

	Text PagingText
}

// Counter returns the input that takes an offset or a page number, or nil.
func (p *Paging) Counter() InputPath {
	if p.Style == "offset" || p.Style == "page" {
		return p.Param
	}
	return p.FallbackParam
}

// InputPath leads from a field of the params to an input, which may lie inside that field.
type InputPath []*Field

// PagingText is a rule as sturdy.yaml spells it, in two lists of keys and values without braces.
type PagingText struct {
	// Core has the style, the list and the position, which stored positions depend on.
	Core string
	// Signals has the other keys, and may be empty.
	Signals string
}

// String returns the whole rule as a YAML mapping.
func (t PagingText) String() string {
	if t.Signals == "" {
		return "{" + t.Core + "}"
	}
	return "{" + t.Core + ", " + t.Signals + "}"
}
