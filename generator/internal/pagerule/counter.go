package pagerule

import (
	"regexp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
)

const notACount = `\b(token|cursor|opaque|time ?zone|utc|gmt|seconds|milliseconds|minutes|bytes?|timestamp|epoch)\b`

var (
	offsetInput = named(`(page)?((row|record|result|item|start)?offset|skip(count|results|records)?|`+
		`start(index|row|record|position|result|item)|first(result|row|index)|limitstart|fromindex)`, scalar).except(notACount)
	// maybeOffsetInput has names that mean a time or an ID as often as an offset.
	maybeOffsetInput = named(`(page)?(start|startat|from|first|index)`, number).
				except(notACount + `|\b(time|date|year|id|uid|block|unix|version)\b`)
	rangeEndInput = named(`end|to|until|last|stop|endat`, ^kind(0))
	pageInput     = named(`(page)?((current|start|requested)?page(number|num|no|nr|index|idx)?)|pagecurrent`, scalar).
			except(`\b(token|cursor|opaque|url|slug|(name|title|id) of)\b`)
	maybePageInput = named(`p|pg`, number)
	mentionsPage   = regexp.MustCompile(`\bpage\b`)
	// countsPages matches the doc text of an offset that counts pages and not items.
	countsPages = regexp.MustCompile(`^(the |a )?(zero-based |0-based )?(page (number|index)|number of (the )?pages?\b|` +
		`which page|page (of \w+ )?to )|pages to skip`)
	mentionsItems = regexp.MustCompile(`\b(offset|skip|index|pagination|paging|first (result|item|record|row))\b`)

	limitInput = named(`(page)?(limit|perpage|pagesize|pagelimit|pagelen|pagelength|`+
		`max(results?|count|items|records|rows|keys|pagesize|itemcount|entries|hits)|`+
		`(items|results|records|hits|rows|entries|count|num|limit)perpage|batchsize|resultlimit)`, scalar)
	pageSizeInput  = named(`pagesize`, scalar)
	bareLimitInput = named(`limit`, scalar)
	// maybeLimitInput has names that set the size of a page only in an operation that is paged.
	maybeLimitInput = named(`(page)?(size|count|top|take|rows|max|num|number|length|per|first|numresults|returncount)`, scalar)
)

// counterRule finds a counter, which is an offset or else a page number. An offset is preferred,
// because it does not depend on the page size.
func (o *operation) counterRule() *model.Paging {
	offset, page := find(o.inputs, offsetInput), find(o.inputs, pageInput)
	if in := find(o.inputs, maybePageInput); page == nil && in != nil && in.docMatches(mentionsPage) {
		page = in
	}
	if in := find(o.inputs, maybeOffsetInput); offset == nil && page == nil && in != nil {
		hasLimit, isRange := o.limit(in.fields) != nil, find(o.inputs, rangeEndInput) != nil
		// Next to "after", "first" is the page size, as in GraphQL.
		isSize := in.name == "first" && find(o.inputs, cursorInput, maybeAfterInput) != nil
		if !isSize && (in.docMatches(mentionsItems) && hasLimit || (hasLimit || in.name == "startat") && !isRange) {
			offset = in
		}
	}
	switch {
	case offset != nil && !offset.docMatches(countsPages):
		return &model.Paging{Style: model.OffsetStyle, Param: offset.fields}
	case page != nil:
		return &model.Paging{Style: model.PageStyle, Param: page.fields}
	case offset != nil:
		return &model.Paging{Style: model.PageStyle, Param: offset.fields}
	}
	return nil
}

// limit finds the input that sets the page size, among those that are not taken. If there are both
// "limit" and a name such as hitsPerPage, "limit" belongs to the offset, which counterRule prefers.
func (o *operation) limit(taken ...model.InputPath) *candidate {
	free := slices.DeleteFunc(slices.Clone(o.inputs), func(v candidate) bool {
		isTaken := slices.ContainsFunc(taken, func(path model.InputPath) bool { return path != nil && path[len(path)-1] == v.field() })
		return isTaken || pageInput.matches(&v)
	})
	if in := find(free, bareLimitInput); in != nil && find(o.inputs, offsetInput) != nil {
		return in
	}
	return find(free, pageSizeInput, limitInput, maybeLimitInput)
}

func isCounterStyle(style string) bool { return style == model.OffsetStyle || style == model.PageStyle }
