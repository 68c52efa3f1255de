package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/paging"
)

var (
	cursorInput = named(`(page)?(((next|nextpage|start|after|from)?(cursor|marker)(id|mark|token)?)|(next|nextpage|continuation|continue|skip|resume|resumption|scroll|sync|start)(token|key|id)|continuation|continue|continuefrom|bookmark|exclusivestart.*)|page(token|key|state|id|info|handle)`, scalar|object)
	// looseCursorInput has names that mean a cursor only if the response has one to send.
	looseCursorInput = named(`(page)?(after|next|nextpage|startafter|startingafter|start|startat|startfrom|from|token|position|offset|page)`, scalar).
				except(`\b(date|time|timestamp|auth\w*|api key|access token)\b`)
	nextCursorField = named(`(page)?(next(page)?(cursor|token|marker|key|id|cursormark|continuationtoken|pagingtoken|paginationtoken)|(end|after)cursor|cursor(next|after)|continuation(token|key|marker)?|lastevaluated.*|(pagination|paging|resumption)token)`, scalar|object)
	bareNextField   = named(`(page)?next(page)?`, scalar)
	// bareCursorField may be the next cursor or an echo of the request's, so it is the last choice.
	bareCursorField = named(`cursor|after|pagecursor|pagetoken`, text)
	// sameNameCursor has the further names under which a cursor both comes and goes.
	sameNameCursor   = named(`after|pageafter|position|lastkey`, text)
	nextInput        = named(`next|nextpage|.*next(page)?(token|cursor|marker)`, text)
	mentionsPaging   = regexp.MustCompile(`\bpag(e|ing|inat)`)
	tokenOffsetInput = named(`offset`, text)
	backwards        = regexp.MustCompile(`\b(previous page|prior page|current page|this page started|echo|used (in|for) th(is|e) request|sent (in|with) the request)`)
	mentionsNext     = regexp.MustCompile(`\b(next|subsequent|following|more|continu\w+|further|additional)\b`)
)

// cursor pairs an input with the value of the response that goes into it.
func (o *Operation) cursor(outputs []value) *model.Paging {
	outputs = slices.DeleteFunc(slices.Clone(outputs), func(v value) bool {
		return v.field().Type.Is(model.Object) && !strings.HasPrefix(v.name, "lastevaluated") || isLink(&v) ||
			strings.HasPrefix(v.parent, "prev") || v.says(backwards) && !v.says(mentionsNext)
	})
	// The pairs are tried from the surest to the loosest.
	for _, paired := range []func(in, out *value) bool{
		func(in, out *value) bool { // max_id and next_max_id, or after and next.after
			name := strings.TrimPrefix(in.name, "page")
			isNext := out.name == "next"+in.name || out.name == "next"+name && name != "" ||
				strings.HasPrefix(out.parent, "next") && (out.name == in.name || out.name == name)
			return isNext && !counts(in, out)
		},
		func(in, out *value) bool { // NextToken and NextToken
			return in.name == out.name && (nextInput.matches(in) || strings.HasPrefix(in.name, "next") && in.says(mentionsPaging))
		},
		func(in, out *value) bool { return cursorInput.matches(in) && nextCursorField.matches(out) },
		func(in, out *value) bool {
			return cursorInput.matches(in) && bareNextField.matches(out) && !o.belongsToCounter(out)
		},
		func(in, out *value) bool { // continue and metadata.continue
			return (in.name == out.name || in.name == "page"+out.name) && (cursorInput.matches(in) || sameNameCursor.matches(in) || o.isTokenOffset(in, out))
		},
		func(in, out *value) bool { return cursorInput.matches(in) && bareCursorField.matches(out) },
		func(in, out *value) bool {
			return looseCursorInput.matches(in) && nextCursorField.matches(out) && !isCounter(in)
		},
		func(in, out *value) bool { // from and next
			return looseCursorInput.matches(in) && out.name == "next" && findFunc(o.inputs, isCounter) == nil
		},
	} {
		for i := range o.inputs {
			in := &o.inputs[i]
			if out := findFunc(outputs, func(out *value) bool { return paired(in, out) && fits(in, out) }); out != nil {
				p := &model.Paging{Style: string(paging.Cursor), Param: in.fields}
				p.Next, p.NextHeader = out.location()
				return p
			}
		}
	}
	return nil
}

// fits reports whether an input can take a value of the response. A header is text
// whatever it holds.
func fits(in, out *value) bool {
	return in.is(kindOf(out.field().Type)&^(boolean|list)) || in.is(number) && out.is(number) || in.is(text) && out.is(integer) || in.is(scalar) && out.inHeader()
}

// isCounter reports whether an input is plainly an offset or a page number.
func isCounter(in *value) bool {
	return in.is(number) && (offsetInput.matches(in) || pageInput.matches(in))
}

// counts reports whether a pair such as page and next_page holds numbers, and so no cursor.
func counts(in, out *value) bool {
	return isCounter(in) || out.is(number) && !out.is(text) && (offsetInput.matches(in) || pageInput.matches(in))
}

// belongsToCounter reports whether a numeric next belongs to the operation's counter.
func (o *Operation) belongsToCounter(out *value) bool {
	return !out.is(text) && findFunc(o.inputs, isCounter) != nil
}

// isTokenOffset recognises an offset that is text both ways, and no number.
// A spec that writes numbers as text does so for its limit too.
func (o *Operation) isTokenOffset(in, out *value) bool {
	if !tokenOffsetInput.matches(in) || in.is(number) || out.is(number) {
		return false
	}
	limit := o.limit()
	return in.says(mentionsToken) || out.says(mentionsToken) || out.says(mentionsNext) || limit != nil && limit.is(number) && !limit.is(text)
}
