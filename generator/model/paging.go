package model

// Paging is how an operation's results continue.
type Paging struct {
	// All and Pages are the methods that iterate.
	All, Pages Symbol
	// Style is one of package paging's, in its spelling.
	Style string
	Item  *Type
	// Items, Next, More and Total are paths of member names in the response, and Last
	// is one in the last item of a page.
	Items, Next, More, Total, Last []string
	// Param and Limit are paths of fields in the params.
	Param, Limit []*Field
	// DefaultLimit is the size of a page when Limit is unset, or 0 if that is unknown.
	DefaultLimit int
	// First is the number of the first page, or the offset of the first item.
	First int
	// Exclusive says that the start time is not itself part of the range.
	Exclusive bool
}
