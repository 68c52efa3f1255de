package paging

// Style is the way in which an API lets a client request the next page.
type Style string

// The styles, as sturdy.yaml spells them.
const (
	// Link follows a URL from the response body or from a custom header.
	Link Style = "link"
	// OData is Link with OData's counts, delta links and relative URLs.
	OData Style = "odata"
	// LinkHeader follows the Link header's rel="next".
	LinkHeader Style = "link-header"
	// Cursor sends back a value taken from the page or from its last item.
	Cursor Style = "cursor"
	// Offset sends the number of items to skip.
	Offset Style = "offset"
	// PageNumber sends the number of the page.
	PageNumber Style = "page"
	// Time asks again from the last item's timestamp.
	Time Style = "time"
)

// Rule describes the paging of one operation. Only generated code fills it in. A path into the
// response is a list of JSON names, such as {"links", "next"}. A path into the params starts with
// the Go name of a field and continues with JSON names, such as {"Body", "cursor"}.
type Rule struct {
	Style Style
	// Inferred is true if the generator guessed the rule, and false if the user declared it.
	Inferred bool
	// Items is the path of the list, or nil if the response itself is the list.
	Items []string

	// Next is the path of the next link or cursor, or else NextHeader is the header that holds it.
	// A link may also be an object with an href, or a list of such objects of which one has the
	// rel "next". With offsets and page numbers, Next only tells whether there are more pages.
	Next       []string
	NextHeader string
	// Last is the path, within the last item, of its timestamp or of the cursor.
	Last []string

	// These are the paths of the fields that show where the list ends, and a server may omit any.
	// On the last page More is false and Done is true. Total counts items, and PageCount pages.
	More, Done, Total, PageCount []string
	// TotalHeader is a header that holds the total. Common ones such as X-Total-Count are implied.
	TotalHeader string

	// Param is the path of the input that takes the cursor, offset, page number or time.
	Param []string
	// Alone sends a cursor without the call's other query parameters and body fields.
	Alone bool
	// Fallback is Offset or PageNumber if the operation can also be paged that way when the server
	// sends no link or cursor. FallbackParam is the path of that input.
	Fallback      Style
	FallbackParam []string
	// First is the number of the first page, or the offset of the first item. If FirstUnknown is
	// set, First is only a guess and the responses decide.
	First        int
	FirstUnknown bool
	// Exclusive is true if the server leaves out the items at exactly the start time.
	Exclusive bool

	// Limit is the path of the input that sets the page size. In the OData style it is $top, which
	// caps the whole result.
	Limit []string
	// DefaultLimit is the page size when Limit is unset, or 0 if that is unknown.
	DefaultLimit int

	// Key lists the fields that identify an item, if the spec says. Order lists those of them by
	// which the list can be sorted, and OrderParam is the path of the input $orderby.
	Key, Order, OrderParam []string
	// CountParam is the path of the input $count or $inlinecount, which asks for the total.
	CountParam []string
}
