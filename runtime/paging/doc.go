// Package paging reads a whole list, page by page. Connectors use only [Page] and [Position],
// through a client's Pages methods. Generated code describes each paged operation with a [Rule],
// and package source runs a [Walker] over it. This package imports only wire.
//
// A rule is only what the spec suggests, so it is checked against every response. The aim is that
// each item that stays in the list is delivered exactly once, or else the iteration fails.
//
// # Styles
//
//   - Links and cursors (link*.go): each page says how to request the next one.
//   - Offsets and page numbers (offset*.go): the client computes the next request.
//   - Timestamps (time*.go): the client asks again from the last item's timestamp.
//
// Servers send wrong totals and flags, so a list ends only when several signs agree, and a doubt
// costs one more request (endoflist.go). An error sent with status 200 is no end (failure.go).
//
// # A list that changes
//
// With links and cursors the server keeps the place, but an offset names a place and not an item.
// If the first page of [a b c d e f] is [a b c] and a is then deleted, offset 3 returns [e f] and
// d is lost. So the walker remembers the last item read, c, and checks that the next page follows
// on from it. It recognises an item by its ID or its content (fingerprint.go).
//
//   - With offsets it asks for offset 2, and the page must begin with c (offset_overlap.go).
//   - Numbered pages cannot overlap, so it watches the total (offset_adjacent.go) and reads some
//     pages a second time (offset_recheck.go).
//   - If the list has shifted, it searches for c and continues after it (offset_search.go).
//
// # Reading ahead
//
// Offsets and page numbers are fetched in parallel within the source's concurrency limit, and
// delivered in order. The other styles fetch one page while the caller works (readahead.go).
//
// # Positions
//
// All that a walker needs to continue is in one struct, and a Position is that struct encoded
// (position.go). A resumed iteration therefore also checks that it follows on from the last item.
package paging
