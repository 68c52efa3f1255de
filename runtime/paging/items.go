package paging

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// itemsOf returns a page's list, and an error for an answer that is no page.
func (w *Walker) itemsOf(a Answer) (reflect.Value, error) {
	if items := reflect.ValueOf(wire.Member(a.Result, w.rule.Items)); items.IsValid() {
		for _, name := range undeclared(a.Result) {
			w.envelope[name] = true
		}
		return items, nil
	}
	none, list := reflect.ValueOf([]struct{}(nil)), strings.Join(w.rule.Items, ".")
	if a.NoContent || w.rule.Items == nil || isNullAt(a, w.rule.Items) {
		return none, nil
	}
	// Where an empty page is the end, a page without its list must not pass for one.
	if w.rule.Style != Link && w.rule.Style != LinkHeader && w.rule.Style != Cursor {
		return none, fmt.Errorf("the page has no %s, so it is unknown whether the result has ended", list)
	}
	// Elsewhere a server may leave an empty list out, but not put something else there.
	for _, name := range undeclared(a.Result) {
		known := slices.ContainsFunc([][]string{w.rule.Next, w.rule.More}, func(path []string) bool { return len(path) > 0 && path[0] == name })
		if !known && !w.envelope[name] {
			return none, fmt.Errorf("the page has no %s, and has %.40q, which is not declared", list, name)
		}
	}
	return none, nil
}

// undeclared returns the names in a model's Extra.
func undeclared(result any) []string {
	model := reflect.ValueOf(wire.Member(result, nil))
	if model.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for _, key := range model.FieldByName("Extra").MapKeys() {
		names = append(names, key.String())
	}
	slices.Sort(names)
	return names
}

// isNullAt tells a list that is null, as Go servers write an empty one, from one
// that is missing. Decoding reads both as absent.
func isNullAt(a Answer, path []string) bool {
	whole, err := a.Untyped()
	if err != nil {
		return false
	}
	owner, _ := wire.Member(whole, path[:len(path)-1]).(wire.Value)
	members, _ := owner.AsObject()
	return members[path[len(path)-1]].IsNull()
}
