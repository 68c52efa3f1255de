package paging_test

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAFirstPageThatIsNotANumberIsAnError(t *testing.T) {
	o := paged(t, paging.Rule{Style: paging.PageNumber, Param: []string{"Start"}, First: 1}, script())
	o.params = &params{Start: new("first")}
	if _, err := o.all(); err == nil || !strings.Contains(err.Error(), "Start") {
		t.Errorf("got %v, want an error that names the input", err)
	}
}

func TestAVariantNamedExtraIsNotTakenForUndeclaredFields(t *testing.T) {
	type union struct {
		Extra   *page      `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	o := paged(t, paging.Rule{Style: paging.Link, Next: []string{"next"}}, script(`{}`))
	for it, err := range source.All[item](t.Context(), o.conn, (*source.Op[*params, *union])(&o.op), nil, nil) {
		t.Errorf("got %v and %v, want an empty list", it, err)
	}
}
