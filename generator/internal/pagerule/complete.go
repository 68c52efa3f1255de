package pagerule

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// notATotal matches the doc text of a number that may be larger than the number of items.
const notATotal = `estimat|approximat|upper bound|\b(amount (due|paid|of money)|price|cost|currency|bytes|sum of|unfiltered|` +
	`number of pages|total pages)\b|(before|without|regardless of|ignoring) (\w+ )?filter`

var (
	// metadataGroup matches the objects in a response that may hold paging fields.
	metadataGroup = regexp.MustCompile(`^(.*(meta|metadata|links|cursors?|paging|pagination|pageinfo)|` +
		`pag(e|es|er|ing|ination|inator)(info|data|details|meta)?|next(page|link|cursor)?|header|info|navigation|hydraview|additionaldata)$`)

	moreField = named(`(page)?(has(more|next)(page|pages|items|results|data|records|elements)?|`+
		`more(data|items|results|records|pages)?(available|incollection|remaining)?|(is)?truncated|nextpage(exists|available))`, boolean)
	doneField     = named(`(is)?last(page)?|endof(stream|list|results)|nomore(data|results|items)?`, boolean)
	bareDoneField = named(`done`, boolean)
	totalField    = named(`(page)?total(count|(num|numberof)?`+
		`(item|element|result|record|entry|entrie|row|hit|object|matche|resource)s?(count)?|available|found)?|`+
		`(items?|records?|results?|count)total|numfound|numbermatched|odatacount|hydratotalitems`, number).except(notATotal)
	// sizeField is a total next to a flag such as Salesforce's "done". Elsewhere it is often bytes.
	sizeField        = named(`totalsize`, integer).except(notATotal)
	countField       = named(`count`, number).except(notATotal)
	mentionsTotal    = regexp.MustCompile(`\btotal\b`)
	mentionsThisPage = regexp.MustCompile(`\b(this|current|the) (page|response)\b|returned|per page`)
	moneyField       = named(`.*(currency|subtotal|tax|amount|price|balance).*`, scalar)
	pageCountField   = named(`(page)?(total(numberof)?pages?(count)?|pages?(count|total)|pages|(num|nb|numberof|max)pages|lastpage)`, number).
				except(`estimat|approximat|\b(items|results|records) (listed |returned )?(in|on|per)\b`)
	nextCountField = named(`(page)?next(page(number|num|no|index)?|offset|start(index|at)?|skip)?`, scalar)
	defaultInDoc   = regexp.MustCompile(`(?i)\bdefaults?(?: value)?(?: is| to|:) \x60?(\d+)(?:[.,]?(?:[^\d.,]|$))`)
	// oneBased matches the doc text of a counter that starts at 1.
	oneBased       = regexp.MustCompile(`(?i)\b(1|one)-(based|indexed)`)
	pageTokenInput = named(`pagetoken`, text)
)

// outputs returns the response's headers and the fields that may describe the page: those in the
// objects that lead to the list, and those in objects such as "meta".
func (o *operation) outputs(items []string) []candidate {
	candidates := walk(fieldsOf(o.Result), func(v *candidate) bool {
		return metadataGroup.MatchString(v.name) || len(v.fields) < len(items) && slices.Equal(v.path(), items[:len(v.fields)])
	})
	if o.Headers != nil {
		for _, f := range o.Headers.Fields {
			name := pagingPrefix.ReplaceAllString(foldHeader(f.WireName), "page")
			candidates = append(candidates, candidate{fields: []*model.Field{f}, name: name})
		}
	}
	return candidates
}

// complete fills in the optional parts that a rule lacks, such as the total and the limit, and sets
// its text. It does not change the keys that the user has declared; declared may be nil.
func (o *operation) complete(p *model.Paging, declared *tree.Node) {
	omitted := func(key string) bool { return declared.Get(key) == nil }
	style, outputs := p.Style, o.outputs(p.Items)
	body := slices.DeleteFunc(slices.Clone(outputs), func(v candidate) bool { return v.inHeader() })
	fill := func(key string, path *[]string, v *candidate) {
		if omitted(key) && *path == nil {
			*path, _ = v.location()
		}
	}
	fill("more", &p.More, find(body, moreField))
	fill("done", &p.Done, find(body, doneField))
	if style == model.LinkStyle { // in other styles, "done" is more often the state of a job
		fill("done", &p.Done, find(body, bareDoneField))
	}
	if style != model.TimeStyle {
		fill("pages", &p.PageCount, find(body, pageCountField))
		if omitted("total") && p.Total == nil && p.TotalHeader == "" {
			p.Total, p.TotalHeader = findTotal(outputs, p.Items).location()
		}
	}
	switch {
	case style == model.ODataStyle && (len(p.Items) > 1 || len(p.Items) == 1 && o.Result.At("__next") != nil): // version 2, as in d.results and d.__next
		p.Next = append(slices.Clone(p.Items[:len(p.Items)-1]), "__next")
	case style == model.ODataStyle:
		p.Next = []string{"@odata.nextLink"}
	case isCounterStyle(style) && omitted("next") && p.Next == nil && p.NextHeader == "":
		p.Next, p.NextHeader = find(outputs, nextCountField).location()
	}
	// Next to a page token, a page number is often only a label that the client keeps.
	needsFallback := !isCounterStyle(style) && style != model.TimeStyle && omitted("fallback") && p.Fallback == ""
	if c := o.counterRule(); c != nil && needsFallback && !slices.Equal(c.Param, p.Param) &&
		(c.Style == model.OffsetStyle || find(o.inputs, pageTokenInput) == nil) {
		p.Fallback, p.FallbackParam = c.Style, c.Param
	}
	in := o.limit(p.Param, p.FallbackParam)
	if in != nil && omitted("limit") && p.Limit == nil && (style != model.ODataStyle || in.name == "top") {
		p.Limit = in.fields
	}
	o.fillNumbers(p, !omitted("first"))
	p.Text = o.ruleText(p, declared)
}

// fillNumbers sets the default page size and the counter's first value from the inputs' schemas.
func (o *operation) fillNumbers(p *model.Paging, firstDeclared bool) {
	// A default for $top is not the size of a page.
	if p.Limit != nil && p.Style != model.ODataStyle {
		defaultText := o.keyword(p.Limit, "default")
		if match := defaultInDoc.FindStringSubmatch(p.Limit[len(p.Limit)-1].Doc); defaultText == "" && match != nil {
			defaultText = match[1]
		}
		size, _ := strconv.Atoi(defaultText)
		p.DefaultLimit = max(size, 0)
	}
	if counter := p.Counter(); counter != nil && !firstDeclared {
		p.FirstUnknown = true
		lowest, isSCIM := cmp.Or(o.keyword(counter, "default"), o.keyword(counter, "minimum")), slices.Equal(p.Items, []string{"Resources"})
		if lowest == "1" || isSCIM || oneBased.MatchString(counter[len(counter)-1].Doc) {
			p.First = 1
		}
	}
}

// findTotal finds the number of items in the whole list. A total that is too high makes every
// iteration fail at its end, so a doubtful one is left out.
func findTotal(outputs []candidate, items []string) *candidate {
	hasMoney := find(outputs, moneyField) != nil
	v := findFunc(outputs, func(v *candidate) bool {
		// The field pages.total counts pages, and a total next to an amount of money is a sum.
		if v.name == "total" && (hasMoney && !metadataGroup.MatchString(v.parent) || v.parent == "pages" || v.parent == "page") {
			return false
		}
		return totalField.matches(v) || v.inHeader() && totalField.name.MatchString(v.name) && !v.docMatches(totalField.unless)
	})
	if v == nil && len(items) > 0 {
		noun := listNoun(spelling.Fold(items[len(items)-1]))
		v = findFunc(outputs, func(v *candidate) bool {
			isTotal := noun != "" && countedNoun(v.name) == noun && (strings.HasPrefix(v.name, "total") || v.docMatches(mentionsTotal))
			return isTotal && v.is(integer) && !hasMoney && !v.docMatches(totalField.unless)
		})
	}
	if v == nil && find(outputs, bareDoneField) != nil {
		v = find(outputs, sizeField)
	}
	if count := find(outputs, countField); v == nil && count != nil && !count.docMatches(mentionsThisPage) &&
		(count.docMatches(mentionsTotal) || hasPrevious(outputs) && find(outputs, bareNextField) != nil && len(count.fields) == 1) {
		v = count
	}
	return v
}
