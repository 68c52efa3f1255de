package paging

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A linkPager follows the link or cursor that each page gives for the next. The state holds a link
// in Link, and a cursor in Param.
type linkPager struct {
	*Walker
	// visited has the hash of each link or cursor that was followed.
	visited  map[uint64]bool
	previous pageSummary
	// expectEnd is set if the next page is requested only to confirm that the list has ended.
	expectEnd bool
}

var errLoop = errors.New("the next page has already been read, so the pages form a loop")

func (l *linkPager) address() pageAddress {
	return pageAddress{link: l.state.Link, input: l.rule.Param, value: l.state.Param}
}

// addressKey identifies the page being read. It includes a cursor from the caller's own params.
func (l *linkPager) addressKey() string {
	a := l.address()
	if !a.exists() {
		a.value = valueAt(l.params, l.rule.Param)
	}
	return a.key()
}

func (l *linkPager) step() (reflect.Value, error) {
	s := &l.state
	isFirst := !l.resumed && l.lastResponse == nil
	p, err := l.fetch(l.address())
	switch {
	case isFirst && p.len() == 0 && l.rule.FirstUnknown && valueAt(l.params, l.rule.FallbackParam).String() == "0":
		// The server may count its pages from 1, which an offsetPager can find out.
		l.pager, err = newOffsetPager(l.Walker, l.rule.Fallback)
		return noPage, err
	case err != nil && l.expectEnd && p.refused() && !deepPagingError().Match(p.ErrorBody):
		return l.endWithEmptyPage(p), nil
	case err != nil:
		return noPage, err
	case s.SameCursor && p.Resent:
		return noPage, errors.New("a response was lost, and the source moves on with each request for this cursor, " +
			"so a page may be missing; read the list again")
	case isFirst:
		if p, err = l.retryWithLargerLimit(p); err != nil {
			return noPage, err
		}
		s.FromStart, s.FirstPage = !isNumberedLink(p.ownURL()) && l.callerStartsAtStart(), p.summary()
	}

	info := p.info()
	repeated, isFirstAgain := l.repeatsPrevious(p), !isFirst && p.equals(s.FirstPage)
	// If the cursor is the last item's ID and is inclusive, the final page has only that item.
	onlyCursorItem := l.rule.Last != nil && p.len() == 1 && l.limit() != 1
	switch {
	case repeated && (s.SameCursor || onlyCursorItem), (repeated || isFirstAgain) && l.expectEnd:
		if e := l.evidenceFor(info); e.saysMore() && !isFirstAgain {
			return noPage, fmt.Errorf("the same page has come again, though %s", e.whyMore)
		}
		return l.endWithEmptyPage(p), nil
	case repeated && !p.isConstant() && (p.len() > 1 || p.hasUniqueIDs()):
		return noPage, errLoop
	case s.SameCursor && p.resembles(l.previous) && !p.isConstant():
		return noPage, errors.New("the same cursor has returned nearly the same page again, so it is unknown whether the list has ended")
	case info.total != unknown && info.total < s.Total && isNumberedLink(s.Link):
		return noPage, fmt.Errorf("the list has shrunk from %d to %d items while it was read by numbered links, "+
			"so some may have been skipped", s.Total, info.total)
	}
	return l.accept(p, info, isFirst)
}

// accept returns the page's new items and moves the position past them. If there is no way to
// reach the next page, the items are still delivered, and the error follows them.
func (l *linkPager) accept(p *page, info pageInfo, isFirst bool) (reflect.Value, error) {
	s := &l.state
	next, err := p.next()
	if l.rule.Last != nil && s.Link != "" && next.link == "" {
		next = pageAddress{} // the links have ended, and their cursors need not have been the items' IDs
	}
	if isFirst && err == nil && l.rule.Fallback != "" && !p.noList {
		if o, ok := l.fallbackPager(p, next); ok {
			l.pager = o
			return o.accept(p, o.at, 0)
		}
	}
	before, fullness := *s, l.fullnessOf(p)
	l.visited[hashOf(l.addressKey())] = true
	if to, err := l.resolve(p, next); err == nil && next.exists() && fullness == fullPage {
		l.readAheadIfNew(to) // the next page then loads while this one is checked for duplicates
	}
	items := l.withoutDuplicates(p, info)
	if s.Count += int64(items.Len()); p.len() > 0 {
		s.Read, s.Size = p.len(), max(s.Size, p.len())
		s.extendTail(p, p.len()-items.Len())
	}
	if info.total != unknown {
		s.Total, s.MinTotal = info.total, min(cmp.Or(s.MinTotal, info.total), info.total)
	}
	if l.rule.Style == OData && p.bodyLacksList() || p.noList && !next.exists() && !l.mayLackList(p, info, isFirst) {
		*s = before
		return noPage, p.errNoList()
	}
	// On failure the position stays on this page, so that resuming reads it again and loses nothing.
	stuck := before
	stuck.Tail, stuck.Count, stuck.Stuck, s.Stuck = s.Tail, s.Count, true, false
	if err == nil {
		err = l.checkHiddenLoop(p)
	}
	if err == nil {
		newItems := items.Len()
		if p.equals(l.previous) {
			newItems = 0
		}
		l.previous = p.summary()
		// Equal pages from an idle sensor are progress, as long as the cursor changes.
		if err = l.advance(p, next, info, fullness); err == nil && !l.ended && (!p.isConstant() || s.SameCursor) {
			err = l.checkProgress(newItems)
		}
	}
	if err != nil {
		*s, l.ended, l.err = stuck, false, fmt.Errorf("cannot go on to the next page: %w", err)
		if items.Len() == 0 {
			return noPage, l.err
		}
	}
	return items, nil
}

const pagesBetweenLoopChecks = 100

// checkHiddenLoop detects a server that returns the same page for every cursor, but with a field
// such as "retrievedAt" that makes each response differ. Successive snapshots of a set of tags look
// alike too. A real snapshot, however, does not change when it is requested a second time.
func (l *linkPager) checkHiddenLoop(p *page) error {
	if (l.delivered+1)%pagesBetweenLoopChecks != 0 || l.state.SameCursor || !p.resembles(l.previous) {
		return nil
	}
	again, err := l.fetch(l.address())
	if l.lastResponse = p.Response; err == nil && !again.equals(p.summary()) {
		return errLoop
	}
	return err
}

// callerStartsAtStart reports whether the caller's params have no cursor, offset or page number.
func (l *linkPager) callerStartsAtStart() bool {
	return !slices.ContainsFunc([][]string{l.rule.Param, l.rule.FallbackParam}, func(input []string) bool {
		given := valueAt(l.params, input)
		return !isUnset(given) && given.String() != "0"
	})
}

// repeatsPrevious reports whether p is the page before it, which may have been read before a resume.
func (l *linkPager) repeatsPrevious(p *page) bool {
	if l.previous.Size > 0 || len(l.state.Tail) == 0 || l.state.Stuck {
		return p.equals(l.previous)
	}
	return l.state.SameCursor && p.len() == l.state.Read && p.jsonHash(p.len()-1) == l.state.lastRead().JSON
}

// withoutDuplicates leaves out the items that were already delivered. Items come again after an
// inclusive cursor, and behind a link such as ?page=2 when new items have been inserted.
func (l *linkPager) withoutDuplicates(p *page, info pageInfo) reflect.Value {
	s, from := &l.state, 0
	grown := info.total > s.Total && s.Total > 0 && isNumberedLink(s.Link)
	if len(s.Tail) > 0 && (s.Stuck || grown || s.lastRead().ID != 0 && !l.seen.idsUnusable && p.contains(s.lastRead())) {
		i := l.findLastRead(p, true)
		if s.Stuck || grown || i == 0 || i > 0 && isNumberedLink(s.Link) && p.jsonHash(i) == s.lastRead().JSON {
			from = i + 1
		}
	}
	return l.seen.filter(p, 0, from, func(i int, before seenItem) bool { return before.content == p.contentHash(i) })
}

// evidenceFor uses the smallest total so far, because items inserted before the cursor never arrive.
func (l *linkPager) evidenceFor(info pageInfo) endEvidence {
	if info.total = unknown; l.state.MinTotal > 0 && l.state.FromStart {
		info.total = l.state.MinTotal
	}
	if top := l.top; top > 0 {
		info.total = min(info.total, top)
	}
	return info.evidence(l.state.Count, unknown)
}

// mayLackList reports whether a page with neither a list nor a next link is a credible end.
func (l *linkPager) mayLackList(p *page, info pageInfo, isFirst bool) bool {
	noContent := p.Status == http.StatusNoContent
	emptyList := isFirst && (noContent || p.isBlank() || p.hasZeroTotal())
	return !l.evidenceFor(info).saysMore() && (info.flagName != "" || l.expectEnd && noContent || emptyList)
}

// usualNextFields are the usual names for the next page's cursor or link.
var usualNextFields = strings.Fields(`nextCursor next_cursor NextCursor nextPageToken next_page_token NextPageToken nextToken next_token
	NextToken nextLink next_link NextLink nextUrl next_url continuationToken continuation_token ContinuationToken`)

// unreadNextField guards against a spec that names the wrong field for the next page, which would make
// every list end after one page. It returns the name of a field that seems to be the right one, or "".
func (l *linkPager) unreadNextField(p *page, next pageAddress, e endEvidence) string {
	if next.exists() || l.rule.Next == nil || l.delivered > 0 || l.resumed || p.len() == 0 || e.saysEnd() {
		return ""
	}
	parent := slices.Clip(l.rule.Next[:len(l.rule.Next)-1])
	for _, name := range usualNextFields {
		if value := valueAt(p.Result, append(parent, name)); value.Kind() == wire.KindString && !isUnset(value) && name != l.rule.Next[len(parent)] {
			return dotted(append(parent, name))
		}
	}
	return ""
}

// advance moves the position to the next page, or ends the iteration.
func (l *linkPager) advance(p *page, next pageAddress, info pageInfo, f fullness) error {
	s, e, fromKey := &l.state, l.evidenceFor(info), l.addressKey()
	// Many servers send a cursor even with the last page, and use a flag to say that it is the last.
	flagSaysEnd := info.flagName != "" && !e.saysMore() && (f != fullPage || p.len() == 0)
	if !next.exists() || next.link == "" && (flagSaysEnd || l.rule.Last != nil && e.provesEnd(f)) {
		if name := l.unreadNextField(p, next, e); name != "" {
			return fmt.Errorf("the response has no %s, but has %s, so more pages may follow; correct the paging rule, or run sturdy probe",
				dotted(l.rule.Next), name)
		}
		return l.lastPage(p, e)
	}
	to, err := l.resolve(p, next)
	if err != nil {
		return err
	}
	if to.link != "" && !l.address().exists() && to.link == p.ownURL() {
		return errLoop
	}
	// An unchanged cursor is not a loop. Scroll APIs keep one cursor for the whole list, and other
	// servers repeat the last cursor when they have no more items.
	s.Link, s.Param, s.SameCursor = to.link, to.value, to.key() == fromKey
	switch {
	case p.len() == 0 && (s.SameCursor && !e.nextPromised || e.saysEnd()):
		return l.lastPage(p, e)
	case l.visited[hashOf(to.key())] && !s.SameCursor && !mayMeanEnd(next.value):
		return errLoop
	}
	l.expectEnd = e.saysEnd() || !e.saysMore() && mayMeanEnd(next.value)
	l.readAheadIfNew(to)
	return nil
}

// resolve completes the result of page.next, so that it can be requested and stored.
func (l *linkPager) resolve(p *page, next pageAddress) (_ pageAddress, err error) {
	if next.input = l.rule.Param; next.link != "" {
		next.link, err = p.resolve(next.link)
	}
	return next, err
}

// readAheadIfNew prefetches a page unless its address has been used before. Prefetching a scroll
// cursor would move the server past the position that the caller stores.
func (l *linkPager) readAheadIfNew(to pageAddress) {
	if !l.visited[hashOf(to.key())] {
		l.readAhead(to)
	}
}

// lastPage handles a page after which there is no link or cursor to follow.
func (l *linkPager) lastPage(p *page, e endEvidence) error {
	s := &l.state
	if err := p.checkErrorFields(); err != nil {
		return err
	}
	switch delta := p.deltaLink(); {
	case delta != "":
		link, err := p.resolve(delta)
		*s, l.ended = state{Operation: s.Operation, Style: s.Style, Link: link}, true
		return err
	case e.saysMore() && l.rule.Fallback == Offset && s.FromStart && p.len() > 0:
		return l.continueByOffset()
	case e.saysMore():
		return fmt.Errorf("%s, but the page names no next one after %d items", e.whyMore, s.Count)
	case l.mayBeCutShort(p):
		if err := l.checkCount(s.Count); err != nil {
			return err
		}
	}
	l.finish()
	return nil
}

// mayBeCutShort reports whether p is the only page of a list that has no total, and no offset to try for more.
func (l *linkPager) mayBeCutShort(p *page) bool {
	isOnlyPage, reachedTop := !l.address().exists(), l.top > 0 && l.state.Count >= l.top
	return isOnlyPage && !reachedTop && l.rule.Fallback == "" && p.len() > 0 && p.info().total == unknown
}

func (l *linkPager) finish() {
	l.state, l.ended = state{Operation: l.state.Operation, Style: l.state.Style, Done: true}, true
}

// endWithEmptyPage ends the list with an empty page, so that the caller gets the final position.
func (l *linkPager) endWithEmptyPage(p *page) reflect.Value {
	if l.finish(); p.Err != nil {
		l.lastResponse = nil // the refusal only marks the end, so the caller must not capture it
	}
	return noItems
}
