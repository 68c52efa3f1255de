package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

var (
	cursorInput = named(`(page)?(((next|nextpage|start|after|from)?(cursor|marker)(id|mark|token)?)|`+
		`(next|nextpage|continuation|continue|skip|resume|resumption|scroll|sync|start)(token|key|id)|`+
		`continuation|continue|continuefrom|bookmark|exclusivestart.*)|page(token|key|state|id|info|handle)`, scalar|object)
	// maybeCursorInput has names that mean a cursor only if the response has a cursor to send back.
	maybeCursorInput = named(`(page)?(after|next|nextpage|startafter|startingafter|start|startat|`+
		`startfrom|from|token|position|offset|page)`, scalar).except(`\b(date|time|timestamp|auth\w*|api key|access token)\b`)
	nextCursorField = named(`(page)?(next(page)?(cursor|token|marker|key|id|cursormark|continuationtoken|pagingtoken|paginationtoken)|`+
		`(end|after)cursor|cursor(next|after)|continuation(token|key|marker)?|lastevaluated.*|(pagination|paging|resumption)token)`, scalar|object)
	bareNextField = named(`(page)?next(page)?`, scalar)
	// bareCursorField may be the next cursor or an echo of the request's, so it is the last choice.
	bareCursorField = named(`cursor|after|pagecursor|pagetoken`, text)
	// sameNameCursor has further names that mean a cursor if both request and response use them.
	sameNameCursor   = named(`after|pageafter|position|lastkey`, text)
	nextInput        = named(`next|nextpage|.*next(page)?(token|cursor|marker)`, text)
	mentionsPaging   = regexp.MustCompile(`\bpag(e|ing|inat)`)
	tokenOffsetInput = named(`offset`, text)
	mentionsPrevious = regexp.MustCompile(`\b(previous page|prior page|current page|this page started|echo|` +
		`used (in|for) th(is|e) request|sent (in|with) the request)`)
	mentionsNext = regexp.MustCompile(`\b(next|subsequent|following|more|continu\w+|further|additional)\b`)
)

// cursorRule pairs an input with the response value that the next request sends in that input.
func (o *operation) cursorRule(outputs []candidate) *model.Paging {
	outputs = slices.DeleteFunc(slices.Clone(outputs), func(v candidate) bool {
		return v.field().Type.Is(model.Object) && !strings.HasPrefix(v.name, "lastevaluated") || isLink(&v) ||
			strings.HasPrefix(v.parent, "prev") || v.docMatches(mentionsPrevious) && !v.docMatches(mentionsNext)
	})
	hasCounter := findFunc(o.inputs, isCounter) != nil
	// The ways to pair them are tried from the most certain to the least.
	for _, paired := range []func(in, out *candidate) bool{
		func(in, out *candidate) bool { // max_id and next_max_id, or after and next.after
			name := strings.TrimPrefix(in.name, "page")
			isNext := out.name == "next"+in.name || out.name == "next"+name && name != "" ||
				strings.HasPrefix(out.parent, "next") && (out.name == in.name || out.name == name)
			return isNext && !isCounterPair(in, out)
		},
		func(in, out *candidate) bool { // NextToken and NextToken
			return in.name == out.name && (nextInput.matches(in) || strings.HasPrefix(in.name, "next") && in.docMatches(mentionsPaging))
		},
		func(in, out *candidate) bool { return cursorInput.matches(in) && nextCursorField.matches(out) },
		func(in, out *candidate) bool {
			// A numeric "next" belongs to the offset or page number, if there is one.
			return cursorInput.matches(in) && bareNextField.matches(out) && (out.is(text) || !hasCounter)
		},
		func(in, out *candidate) bool { // continue and metadata.continue
			return (in.name == out.name || in.name == "page"+out.name) &&
				(cursorInput.matches(in) || sameNameCursor.matches(in) || o.isTokenOffset(in, out))
		},
		func(in, out *candidate) bool { return cursorInput.matches(in) && bareCursorField.matches(out) },
		func(in, out *candidate) bool {
			return maybeCursorInput.matches(in) && nextCursorField.matches(out) && !isCounter(in)
		},
		func(in, out *candidate) bool { // from and next
			return maybeCursorInput.matches(in) && out.name == "next" && !hasCounter
		},
	} {
		for i := range o.inputs {
			in := &o.inputs[i]
			if out := findFunc(outputs, func(out *candidate) bool { return paired(in, out) && canAssign(in, out) }); out != nil {
				path, header := out.location()
				return &model.Paging{Style: model.CursorStyle, Param: in.fields, Next: path, NextHeader: header}
			}
		}
	}
	return nil
}

// canAssign reports whether an input can take a response value. A header suits any scalar input.
func canAssign(in, out *candidate) bool {
	return in.is(kindOf(out.field().Type)&^(boolean|list)) || in.is(number) && out.is(number) ||
		in.is(text) && out.is(integer) || in.is(scalar) && out.inHeader()
}

// isCounter reports whether an input is clearly an offset or a page number.
func isCounter(in *candidate) bool {
	return in.is(number) && (offsetInput.matches(in) || pageInput.matches(in))
}

// isCounterPair reports whether a pair such as page and next_page holds numbers and not a cursor.
func isCounterPair(in, out *candidate) bool {
	return isCounter(in) || out.is(number) && !out.is(text) && (offsetInput.matches(in) || pageInput.matches(in))
}

// isTokenOffset reports whether an "offset" that is a string both ways is really a cursor. A
// numeric limit suggests so, because a spec that writes numbers as strings would do so there too.
func (o *operation) isTokenOffset(in, out *candidate) bool {
	if !tokenOffsetInput.matches(in) || in.is(number) || out.is(number) {
		return false
	}
	limit := o.limit()
	return in.docMatches(mentionsToken) || out.docMatches(mentionsToken) || out.docMatches(mentionsNext) ||
		limit != nil && limit.is(number) && !limit.is(text)
}
