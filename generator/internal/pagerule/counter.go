package pagerule

import (
	"regexp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/paging"
)

const notACount = `\b(token|cursor|opaque|time ?zone|utc|gmt|seconds|milliseconds|minutes|bytes?|timestamp|epoch)\b`

var (
	offsetInput = named(`(page)?((row|record|result|item|start)?offset|skip(count|results|records)?|start(index|row|record|position|result|item)|first(result|row|index)|limitstart|fromindex)`, scalar).except(notACount)
	// looseOffsetInput has names that are as often a time or an ID.
	looseOffsetInput = named(`(page)?(start|startat|from|first|index)`, number).except(notACount + `|\b(time|date|year|id|uid|block|unix|version)\b`)
	rangeEndInput    = named(`end|to|until|last|stop|endat`, ^kind(0))
	pageInput        = named(`(page)?((current|start|requested)?page(number|num|no|nr|index|idx)?)|pagecurrent`, scalar).except(`\b(token|cursor|opaque|url|slug|(name|title|id) of)\b`)
	loosePageInput   = named(`p|pg`, number)
	mentionsPage     = regexp.MustCompile(`\bpage\b`)
	// countsPages matches the description of an offset that counts pages and not items.
	countsPages   = regexp.MustCompile(`^(the |a )?(zero-based |0-based )?(page (number|index)|number of (the )?pages?\b|which page|page (of \w+ )?to )|pages to skip`)
	mentionsItems = regexp.MustCompile(`\b(offset|skip|index|pagination|paging|first (result|item|record|row))\b`)

	limitInput     = named(`(page)?(limit|perpage|pagesize|pagelimit|pagelen|pagelength|max(results?|count|items|records|rows|keys|pagesize|itemcount|entries|hits)|(items|results|records|hits|rows|entries|count|num|limit)perpage|batchsize|resultlimit)`, scalar)
	pageSizeInput  = named(`pagesize`, scalar)
	bareLimitInput = named(`limit`, scalar)
	// looseLimitInput has names that set the size of a page only in an operation that is paged.
	looseLimitInput = named(`(page)?(size|count|top|take|rows|max|num|number|length|per|first|numresults|returncount)`, scalar)
)

// counter finds an offset, or else a page number. An offset is the better position, as it
// does not depend on the size of a page.
func (o *Operation) counter() *model.Paging {
	offset, page := find(o.inputs, offsetInput), find(o.inputs, pageInput)
	if in := find(o.inputs, loosePageInput); page == nil && in != nil && in.says(mentionsPage) {
		page = in
	}
	if in := find(o.inputs, looseOffsetInput); offset == nil && page == nil && in != nil {
		limit := o.limit(in.fields)
		// With after, first is the size of a page.
		isSize := in.name == "first" && find(o.inputs, cursorInput, looseAfterInput) != nil
		if !isSize && (in.says(mentionsItems) && limit != nil || (limit != nil || in.name == "startat") && find(o.inputs, rangeEndInput) == nil) {
			offset = in
		}
	}
	switch {
	case offset != nil && !offset.says(countsPages):
		return &model.Paging{Style: string(paging.Offset), Param: offset.fields}
	case page != nil:
		return &model.Paging{Style: string(paging.PageNumber), Param: page.fields}
	case offset != nil:
		return &model.Paging{Style: string(paging.PageNumber), Param: offset.fields}
	}
	return nil
}

// limit finds the input that sets the size of a page, among those that have no other use.
// Of limit and a name such as hitsPerPage, limit goes with the offset that [Operation.counter] prefers.
func (o *Operation) limit(taken ...model.InputPath) *value {
	patterns := []pattern{pageSizeInput, limitInput, looseLimitInput}
	if find(o.inputs, offsetInput) != nil {
		patterns = slices.Insert(patterns, 0, bareLimitInput)
	}
	for _, p := range patterns {
		in := findFunc(o.inputs, func(v *value) bool {
			for _, path := range taken {
				if path != nil && path[len(path)-1] == v.field() {
					return false
				}
			}
			return p.matches(v) && !pageInput.matches(v)
		})
		if in != nil {
			return in
		}
	}
	return nil
}
