package pagerule

import (
	"regexp"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	afterIDInput = named(`(page)?(startingafter|afterid|startafterid|lastid|idafter|idgt|lastseenid)`, scalar)
	sinceIDInput = named(`sinceid`, scalar)
	maxIDInput   = named(`maxid`, scalar)
	// maybeAfterInput has names that take an item's ID only if the spec says so.
	maybeAfterInput  = named(`(page)?(after|startafter|since|marker)`, scalar)
	mentionsID       = regexp.MustCompile(`\b(id|uuid|identifier)\b`)
	inclusive        = regexp.MustCompile(`or equal|inclusive|including`)
	newestFirst      = regexp.MustCompile(`newest|most recent|latest first|descending|reverse`)
	bareIDField      = named(`id`, scalar)
	mentionsNewer    = regexp.MustCompile(`newer|more recent`)
	searchAfterInput = named(`searchafter`, list)
	sortField        = named(`sort`, list)
	lastIDField      = named(`lastid`, scalar)
)

// lastItemRule finds a cursor that is the ID, or the sort values, of a page's last item.
func (o *operation) lastItemRule(item *model.Type, outputs []candidate) *model.Paging {
	fields := fieldsOf(item)
	if in, sort := find(o.inputs, searchAfterInput), find(fields, sortField); in != nil && sort != nil {
		return &model.Paging{Style: model.CursorStyle, Param: in.fields, Last: sort.path()}
	}
	id := find(fields, bareIDField, idField)
	if id == nil {
		return nil
	}
	in := find(o.inputs, afterIDInput, maxIDInput)
	// In a timeline, sorted newest first, since_id asks for newer items and not for the next page.
	if in == nil && !newestFirst.MatchString(strings.ToLower(o.Doc)) {
		if in = find(o.inputs, sinceIDInput); in != nil && in.docMatches(mentionsNewer) {
			return nil
		}
	}
	after := find(o.inputs, maybeAfterInput)
	if in == nil && after != nil && (after.docMatches(mentionsID) || find(outputs, lastIDField) != nil) {
		in = after
	}
	if in == nil || in.docMatches(inclusive) || !canAssign(in, id) {
		return nil
	}
	return &model.Paging{Style: model.CursorStyle, Param: in.fields, Last: id.path()}
}

var (
	startTimeInput = named(`start|from|since|begin|(start|from|begin)(time|timestamp|datetime|date)`, text|timestamp|integer)
	orderInput     = named(`(sort|order)(by|order|direction)?|direction|reverse|desc|descending`, ^kind(0))
	timeField      = named(`timestamp|time|ts|datetime`, text|timestamp|integer)
	exclusive      = regexp.MustCompile(`\bexclusive\b|strictly after`)
	// oldestFirst includes "recorded", the plant historians' word for an archive in time order.
	oldestFirst = regexp.MustCompile(`oldest first|ascending|chronological|recorded$`)
)

// timeRule finds a time series in which each request starts at the last item's timestamp.
func (o *operation) timeRule(item *model.Type) *model.Paging {
	start := find(o.inputs, startTimeInput)
	if start == nil || o.limit() == nil || find(o.inputs, orderInput) != nil {
		return nil
	}
	last, doc := find(fieldsOf(item), timeField), strings.ToLower(o.Doc)
	if last == nil || last.is(integer) != start.is(integer) || newestFirst.MatchString(doc) ||
		!oldestFirst.MatchString(doc) && !oldestFirst.MatchString(spelling.Fold(o.lastSegment())) {
		return nil
	}
	return &model.Paging{Style: model.TimeStyle, Param: start.fields, Last: last.path(), Exclusive: start.docMatches(exclusive)}
}
