package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// This file asks for what one plain call to a list does not show: an empty result, and further pages.

// longestList returns the longest list in a body: at the top, or up to two objects deep.
func longestList(body wire.Value, depth int) (items []wire.Value, found bool) {
	if body.Kind() == wire.KindArray {
		items, _ = body.AsArray()
		return items, true
	}
	fields, _ := body.AsObject()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if depth < 2 {
			if inner, ok := longestList(fields[key], depth+1); ok && (!found || len(inner) > len(items)) {
				items, found = inner, true
			}
		}
	}
	return items, found
}

// items returns the list in a response, and false if it has none.
func (r *response) items() ([]wire.Value, bool) {
	body, _ := wire.ParseValue(string(r.body)) // anything else has no list
	if p := r.op.Paging; p != nil {
		if list, ok := wire.FieldAt(body, p.Items).(wire.Value); ok {
			body = list
		}
	}
	return longestList(body, 0)
}

// askForEmptyResult tries a few inputs that should match nothing. Servers often send null, or leave
// fields out, only when a list is empty.
func (c *caller) askForEmptyResult(ctx context.Context, v *visit, first success) {
	const maxCalls, wantedEmpty = 5, 2
	if items, _ := first.items(); len(items) == 0 {
		return
	}
	empty := 0
	for i, change := range emptyingInputs(v.op) {
		if i == maxCalls || empty == wantedEmpty {
			return
		}
		if r, _ := c.call(ctx, v, first.inputs.with(change.field, change.value)); r != nil && r.status/100 == 2 {
			if items, _ := r.items(); len(items) == 0 {
				empty++
			}
		}
	}
}

type inputValue struct {
	field *model.Field
	value wire.Value
	rank  int
}

var (
	filterName  = regexp.MustCompile(`(?i)^(q|query|search|term|text|keywords?|prefix)$|(name|id|tag|label)s?$`)
	notAFilter  = regexp.MustCompile(`(?i)sort|order|field|select|expand|include|exclude|format|cursor|token|version|lang|locale|callback|filter`)
	startName   = regexp.MustCompile(`(?i)from|start|since|after|min`)
	pageSizeKey = regexp.MustCompile(`(?i)^\$?(limit|top|count|size|max_?(count|results)|(page|per)_?(size|page))$`)
)

// emptyingInputs returns values for single query parameters, the most promising first.
func emptyingInputs(op *model.Operation) (all []inputValue) {
	add := func(f *model.Field, rank int, v any) {
		value, _ := wire.ValueOf(v) // a string, a number or a time
		all = append(all, inputValue{f, value, rank})
	}
	var position *model.Field
	if op.Paging != nil && len(op.Paging.Counter()) == 1 {
		position = op.Paging.Counter()[0]
	}
	filters := 0
	for _, f := range op.Params.Fields {
		switch t := cmp.Or(f.Type.Item(), f.Type).Unwrapped(); {
		case f.Input.In != model.InQuery, isCommand(f):
		case f == position:
			add(f, 1, 1_000_000)
		case t == model.Time && startName.MatchString(f.WireName) && !f.Required:
			add(f, 2, time.Now().AddDate(50, 0, 0).Truncate(time.Hour))
		case pageSizeKey.MatchString(f.WireName):
			add(f, 3, 0)
		case notAFilter.MatchString(f.WireName):
		case t == model.String && filterName.MatchString(f.WireName), strings.HasPrefix(t.Name, "int") && filterName.MatchString(f.WireName):
			// The first filter goes ahead of everything else, and the others after it.
			if filters++; t == model.String {
				add(f, 4*min(filters-1, 1), "sturdy-probe-matches-nothing")
			} else {
				add(f, 4*min(filters-1, 1), math.MaxInt32-1)
			}
		case t == model.String:
			add(f, 5, "sturdy-probe-matches-nothing")
		}
	}
	slices.SortStableFunc(all, func(a, b inputValue) int { return cmp.Compare(a.rank, b.rank) })
	return all
}

// walkAllLists confirms the paging rules, and reports whether there were any.
func (c *caller) walkAllLists(ctx context.Context) bool {
	lists := slices.DeleteFunc(c.lists, func(v *visit) bool { return v.op.Paging == nil })
	pages, errs := make([]int, len(lists)), make([]error, len(lists))
	var group errgroup.Group
	group.SetLimit(c.conn.Source().Snapshot().Cap)
	for i, v := range lists {
		v.responses = nil
		group.Go(func() error {
			pages[i], errs[i] = c.walkPages(context.WithValue(ctx, visitKey{}, v), v)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	for i, v := range lists {
		switch c.responses = append(c.responses, v.responses...); {
		case errs[i] != nil:
			c.fail(v.op, "its paging rule fails, so correct it in sturdy.yaml: "+c.describe(v.op, errs[i]))
		case pages[i] > 1:
			note(&c.report.Paging, v.op.Name, "confirmed over %d pages", pages[i])
		default:
			note(&c.report.Paging, v.op.Name, "not confirmed, since the rule found no second page")
		}
	}
	return len(lists) > 0
}

// walkPages reads a few pages as the All method would. It asks for small pages so that there are
// several, and if that fails, it tries again with the server's own page size.
func (c *caller) walkPages(ctx context.Context, v *visit) (pages int, err error) {
	// OData's $top limits the whole list, and the server chooses the size of a page.
	if limit := v.op.Paging.Limit; len(limit) == 1 && v.op.Paging.Style != model.ODataStyle {
		small, _ := wire.ValueOf(smallPage)
		pages, items, err := c.countPages(ctx, v, v.fullest.with(limit[0], small))
		for _, s := range v.successes {
			if plain, _ := s.items(); err == nil && pages < maxPages && len(v.successes) == 1 && len(plain) > items {
				return pages, fmt.Errorf("small pages ended after %d items, and one plain call returned %d", items, len(plain))
			}
		}
		if err == nil {
			return pages, nil
		}
	}
	pages, _, err = c.countPages(ctx, v, v.fullest)
	return pages, err
}

const smallPage, maxPages = 2, 3

// countPages returns the number of pages with items that it has read, and the number of items.
func (c *caller) countPages(ctx context.Context, v *visit, in inputs) (pages, items int, err error) {
	params, err := in.params(v.op)
	if err != nil {
		return 0, 0, err
	}
	o := (*source.Op[any, wire.Value])(operationOf(v.op))
	for i := range o.Responses {
		o.Responses[i].Optional = true // the check of each response reports an empty body
	}
	for page, err := range source.Pages[wire.Value](ctx, c.conn, o, params, nil) {
		if err != nil {
			return pages, items, err
		}
		if items += len(page.Items); len(page.Items) > 0 {
			pages++
		}
		if pages == maxPages {
			break
		}
	}
	return pages, items, nil
}
