package pagerule

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/runtime/paging"
)

// notATotal matches the description of a number that may exceed the items there are.
const notATotal = `estimat|approximat|upper bound|\b(amount (due|paid|of money)|price|cost|currency|bytes|sum of|unfiltered|number of pages|total pages)\b|(before|without|regardless of|ignoring) (\w+ )?filter`

var (
	// signalGroup matches the objects in a response that may hold its signals.
	signalGroup = regexp.MustCompile(`^(.*(meta|metadata|links|cursors?|paging|pagination|pageinfo)|pag(e|es|er|ing|ination|inator)(info|data|details|meta)?|next(page|link|cursor)?|header|info|navigation|hydraview|additionaldata)$`)

	moreField  = named(`(page)?(has(more|next)(page|pages|items|results|data|records|elements)?|more(data|items|results|records|pages)?(available|incollection|remaining)?|(is)?truncated|nextpage(exists|available))`, boolean)
	doneField  = named(`(is)?last(page)?|endof(stream|list|results)|nomore(data|results|items)?`, boolean)
	plainDone  = named(`done`, boolean)
	totalField = named(`(page)?total(count|(num|numberof)?(item|element|result|record|entry|entrie|row|hit|object|matche|resource)s?(count)?|available|found)?|(items?|records?|results?|count)total|numfound|numbermatched|odatacount|hydratotalitems`, number).except(notATotal)
	// sizeField is a total beside a flag such as Salesforce's done, and else often bytes.
	sizeField      = named(`totalsize`, integer).except(notATotal)
	countField     = named(`count`, number).except(notATotal)
	saysTotal      = regexp.MustCompile(`\btotal\b`)
	saysOfThisPage = regexp.MustCompile(`\b(this|current|the) (page|response)\b|returned|per page`)
	moneyField     = named(`.*(currency|subtotal|tax|amount|price|balance).*`, scalar)
	pageCountField = named(`(page)?(total(numberof)?pages?(count)?|pages?(count|total)|pages|(num|nb|numberof|max)pages|lastpage)`, number).except(`estimat|approximat|\b(items|results|records) (listed |returned )?(in|on|per)\b`)
	nextCountField = named(`(page)?next(page(number|num|no|index)?|offset|start(index|at)?|skip)?`, scalar)
	defaultInProse = regexp.MustCompile(`(?i)\bdefaults?(?: value)?(?: is| to|:) \x60?(\d+)(?:[.,]?(?:[^\d.,]|$))`)
	// oneBased matches a counter that starts at 1, as that of SCIM's Resources does.
	oneBased       = regexp.MustCompile(`(?i)\b(1|one)-(based|indexed)`)
	pageTokenInput = named(`pagetoken`, text)
)

// outputs returns the headers of the response, and the fields that are about the page: those
// on the way to the list, and those in objects such as meta.
func (o *Operation) outputs(items []string) []value {
	values := walk(fieldsOf(o.op.Result), func(v *value) bool {
		return signalGroup.MatchString(v.name) || len(v.fields) < len(items) && slices.Equal(v.path(), items[:len(v.fields)])
	})
	if o.op.Headers != nil {
		for _, f := range o.op.Headers.Fields {
			values = append(values, value{fields: []*model.Field{f}, name: pagingPrefix.ReplaceAllString(plainHeader(f.Wire), "page")})
		}
	}
	return values
}

// Complete fills in the signals, limit and fallback that a rule lacks, and its text. It
// leaves alone the keys of the user's declaration, which may be nil.
func (o *Operation) Complete(p *model.Paging, declared *tree.Node) {
	unsaid := func(key string) bool { return declared.Get(key) == nil }
	style, outputs := paging.Style(p.Style), o.outputs(p.Items)
	counted := style == paging.Offset || style == paging.PageNumber
	body := slices.DeleteFunc(slices.Clone(outputs), func(v value) bool { return v.inHeader() })
	fill := func(key string, path *[]string, v *value) {
		if unsaid(key) && *path == nil {
			*path, _ = v.location()
		}
	}
	fill("more", &p.More, find(body, moreField))
	fill("done", &p.Done, find(body, doneField))
	if style == paging.Link { // elsewhere, done is more often about a job
		fill("done", &p.Done, find(body, plainDone))
	}
	if style != paging.Time {
		fill("pages", &p.PageCount, find(body, pageCountField))
		if unsaid("total") && p.Total == nil && p.TotalHeader == "" {
			p.Total, p.TotalHeader = total(outputs, p.Items).location()
		}
	}
	switch {
	case style == paging.OData:
		p.Next = odataNext(p.Items)
	case counted && unsaid("next") && p.Next == nil && p.NextHeader == "":
		p.Next, p.NextHeader = find(outputs, nextCountField).location()
	}
	// Beside a page token, a page number is often only a label that the client keeps.
	if c := o.counter(); c != nil && !counted && style != paging.Time && unsaid("fallback") && p.Fallback == "" && !slices.Equal(c.Param, p.Param) &&
		(c.Style == string(paging.Offset) || find(o.inputs, pageTokenInput) == nil) {
		p.Fallback, p.FallbackParam = c.Style, c.Param
	}
	if in := o.limit(p.Param, p.FallbackParam); in != nil && unsaid("limit") && p.Limit == nil && (style != paging.OData || in.name == "top") {
		p.Limit = in.fields
	}
	o.fillNumbers(p, !unsaid("first"))
	p.Text = o.text(p, declared)
}

// fillNumbers adds what the schemas of the inputs suggest.
func (o *Operation) fillNumbers(p *model.Paging, firstSaid bool) {
	// A default for $top is not the size of a page.
	if p.Limit != nil && p.Style != string(paging.OData) {
		said := o.keyword(p.Limit, "default")
		if match := defaultInProse.FindStringSubmatch(p.Limit[len(p.Limit)-1].Doc); said == "" && match != nil {
			said = match[1]
		}
		size, _ := strconv.Atoi(said)
		p.DefaultLimit = max(size, 0)
	}
	if counter := p.Counter(); counter != nil && !firstSaid {
		p.FirstUnknown = true
		if cmp.Or(o.keyword(counter, "default"), o.keyword(counter, "minimum")) == "1" || oneBased.MatchString(counter[len(counter)-1].Doc) || slices.Equal(p.Items, []string{"Resources"}) {
			p.First = 1
		}
	}
}

// total finds the number of all items. One that is too high makes every iteration fail at
// its end, so a doubtful one is left out.
func total(outputs []value, items []string) *value {
	hasMoney := find(outputs, moneyField) != nil
	v := findFunc(outputs, func(v *value) bool {
		// In pages.total, it is the pages that are counted.
		if v.name == "total" && (hasMoney && !signalGroup.MatchString(v.parent) || v.parent == "pages" || v.parent == "page") {
			return false
		}
		return totalField.matches(v) || v.inHeader() && totalField.name.MatchString(v.name) && !v.says(totalField.unless)
	})
	if v == nil && len(items) > 0 {
		noun := listNoun(plain(items[len(items)-1]))
		v = findFunc(outputs, func(v *value) bool {
			isTotal := noun != "" && countedNoun(v.name) == noun && (strings.HasPrefix(v.name, "total") || v.says(saysTotal))
			return isTotal && v.is(integer) && !hasMoney && !v.says(totalField.unless)
		})
	}
	if v == nil && find(outputs, plainDone) != nil {
		v = find(outputs, sizeField)
	}
	if count := find(outputs, countField); v == nil && count != nil && !count.says(saysOfThisPage) &&
		(count.says(saysTotal) || hasPrevious(outputs) && find(outputs, bareNextField) != nil && len(count.fields) == 1) {
		v = count
	}
	return v
}
