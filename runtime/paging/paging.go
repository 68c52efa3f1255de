// Package paging decides which page of a result comes next, and when there is none.
// Connectors meet it as the [Page] and [Position] of a client's Pages methods. It
// sends nothing itself, and imports only wire.
package paging

// Page is one page of a result.
type Page[T any] struct {
	Items []T
	// Next is the position after this page. Store it once the items are safe, and
	// pass it to source.ResumeAt to go on from there.
	Next Position
}

// Style is the way in which a source says what comes next.
type Style string

// The styles, as x-sturdy-paging spells them.
const (
	// Link follows a URL in the body, and ends without one.
	Link Style = "link"
	// OData is Link for a collection that must be in every page.
	OData Style = "odata"
	// LinkHeader follows the Link header's rel="next", and ends without one.
	LinkHeader Style = "link-header"
	// Cursor sends back a value of the page or of its last item, and ends without one.
	Cursor Style = "cursor"
	// Offset sends the number of items read, and ends at an empty page.
	Offset Style = "offset"
	// PageNumber counts pages, and ends at an empty one.
	PageNumber Style = "page"
	// Time asks again from the last item's timestamp, and ends when nothing is new.
	Time Style = "time"
)

// Rule describes the paging of one operation. Only generated code fills it in.
type Rule struct {
	Style Style
	// Items, Next, More and Total are paths in the response, and Last is one in an item.
	Items, Next, More, Total, Last []string
	// Param and Limit are paths in the params.
	Param, Limit []string
	// DefaultLimit is the size of a page when Limit is unset, or 0 if that is unknown.
	DefaultLimit int
	// First is the number of the first page, or the offset of the first item.
	First int
	// Exclusive says that the start time is not itself part of the range.
	Exclusive bool
}
