package pagerule

import (
	"regexp"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/paging"
)

var (
	afterIDInput = named(`(page)?(startingafter|afterid|startafterid|lastid|idafter|idgt|lastseenid)`, scalar)
	sinceIDInput = named(`sinceid`, scalar)
	maxIDInput   = named(`maxid`, scalar)
	// looseAfterInput has names that take an item's ID only if the spec says so.
	looseAfterInput  = named(`(page)?(after|startafter|since|marker)`, scalar)
	mentionsID       = regexp.MustCompile(`\b(id|uuid|identifier)\b`)
	inclusive        = regexp.MustCompile(`or equal|inclusive|including`)
	newestFirst      = regexp.MustCompile(`newest|most recent|latest first|descending|reverse`)
	plainID          = named(`id`, scalar)
	timeline         = regexp.MustCompile(`newer|more recent`)
	searchAfterInput = named(`searchafter`, list)
	sortField        = named(`sort`, list)
	lastIDField      = named(`lastid`, scalar)
)

// afterLastItem finds a cursor that is the ID of the last item.
func (o *Operation) afterLastItem(item *model.Type, outputs []value) *model.Paging {
	fields := fieldsOf(item)
	if in, sort := find(o.inputs, searchAfterInput), find(fields, sortField); in != nil && sort != nil {
		return &model.Paging{Style: string(paging.Cursor), Param: in.fields, Last: sort.path()}
	}
	id := find(fields, plainID, identity)
	if id == nil {
		return nil
	}
	in := find(o.inputs, afterIDInput, maxIDInput)
	// In a timeline, newest first, since_id asks for newer items and not for the next page.
	if in == nil && !newestFirst.MatchString(strings.ToLower(o.op.Doc)) {
		if in = find(o.inputs, sinceIDInput); in != nil && in.says(timeline) {
			return nil
		}
	}
	if loose := find(o.inputs, looseAfterInput); in == nil && loose != nil && (loose.says(mentionsID) || find(outputs, lastIDField) != nil) {
		in = loose
	}
	if in == nil || in.says(inclusive) || !fits(in, id) {
		return nil
	}
	return &model.Paging{Style: string(paging.Cursor), Param: in.fields, Last: id.path()}
}

var (
	startTimeInput = named(`start|from|since|begin|(start|from|begin)(time|timestamp|datetime|date)`, text|instant|integer)
	orderInput     = named(`(sort|order)(by|order|direction)?|direction|reverse|desc|descending`, ^kind(0))
	timeField      = named(`timestamp|time|ts|datetime`, text|instant|integer)
	exclusive      = regexp.MustCompile(`\bexclusive\b|strictly after`)
	// oldestFirst includes "recorded", the historians' word for an archive read in the order of time.
	oldestFirst = regexp.MustCompile(`oldest first|ascending|chronological|recorded$`)
)

// byTime finds a history that is read on from its last timestamp.
func (o *Operation) byTime(item *model.Type) *model.Paging {
	start := find(o.inputs, startTimeInput)
	if start == nil || o.limit() == nil || find(o.inputs, orderInput) != nil {
		return nil
	}
	last, doc := find(fieldsOf(item), timeField), strings.ToLower(o.op.Doc)
	if last == nil || last.is(integer) != start.is(integer) || newestFirst.MatchString(doc) ||
		!oldestFirst.MatchString(doc) && !oldestFirst.MatchString(plain(o.lastSegment())) {
		return nil
	}
	return &model.Paging{Style: string(paging.Time), Param: start.fields, Last: last.path(), Exclusive: start.says(exclusive)}
}
