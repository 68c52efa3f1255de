package wire_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestFindFollowsNamesIndexesAndWildcards(t *testing.T) {
	document, err := wire.ParseValue(`{"\ud800":1,"a":[{"e":null},{"e":0},{"b":{"e":[2]}},{"e":3}],"e":4}`)
	expect.NoError(t, err)
	notZero := func(v wire.Value) bool { return v.String() != "0" }
	for path, want := range map[string]string{
		"e": "4", "a.3.e": "3", "a.*.e": "3", "a.**.e": "[2]", "**.e": "[2]", "**.**.b.e.0": "2", "*.*.*.e": "[2]",
		"a.0.e": "<absent>", "a.1.e": "<absent>", "a.e": "<absent>", "e.e": "<absent>",
	} {
		expect.Equal(t, path, wire.Find(document, strings.Split(path, "."), notZero).String(), want)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`{"a":[{"b":1},{"b":{"a":2}}]}`, "**.a.*")
	f.Fuzz(func(t *testing.T, text, path string) {
		document, _ := wire.ParseValue(text)
		found := wire.Find(document, strings.Split(path, "."), func(wire.Value) bool { return true })
		if !found.IsZero() && !strings.Contains(document.String(), found.String()) {
			t.Errorf("%s is no part of %s", found, document)
		}
	})
}

// ownType is a type that a user might name under types in sturdy.yaml.
type ownType struct{ id int }

func (o *ownType) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `{"id":%d}`, o.id), nil }

func TestFieldAtReadsAUsersOwnTypeAsJSON(t *testing.T) {
	type key string
	for _, v := range []any{&ownType{7}, map[key]int{"id": 7}} {
		expect.Equal(t, "id", fmt.Sprint(wire.FieldAt(v, []string{"id"})), "7")
	}
	for _, v := range []any{time.Now(), netip.IPv6Loopback(), map[int]int{1: 2}} {
		for _, name := range []string{"wall", "addr", "id"} {
			expect.Equal(t, name, wire.FieldAt(v, []string{name}), nil)
		}
	}
}

func TestWithFieldCopiesEachPointerAndNullableOnItsPath(t *testing.T) {
	type params struct{ Body wire.Nullable[Reading] }
	for _, body := range []wire.Nullable[Reading]{{}, wire.Null[Reading](), wire.Some(Reading{Value: 1})} {
		original := &params{body}
		before := original.Body.String()
		changed, err := wire.WithField(original, []string{"Body", "note"}, jsonValue(t, `"new"`))
		expect.NoError(t, err)
		expect.Equal(t, "the new field", wire.FieldAt(changed, []string{"Body", "note"}), any("new"))
		expect.Equal(t, "the other field", wire.FieldAt(changed, []string{"Body", "value"}), any(body.Or(Reading{}).Value))
		expect.Equal(t, "IsNull", changed.(*params).Body.IsNull(), false)
		expect.Equal(t, "the original", original.Body.String(), before)
	}
}
