package naming

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// A testVariant maps the names of its fields to their consts, or to "".
type testVariant struct {
	label  string
	fields map[string]string
}

func matchUnion(old, current []testVariant) (moved map[string]string, pairs int) {
	union := &model.Decl{Symbol: model.Symbol{Key: "U"}, Form: model.Union}
	for _, v := range current {
		d := &model.Decl{Symbol: model.Symbol{Key: "U|" + v.label}}
		for name, constant := range v.fields {
			d.Fields = append(d.Fields, &model.Field{Symbol: model.Symbol{Key: name}, Const: constant})
		}
		union.Fields = append(union.Fields, &model.Field{Symbol: model.Symbol{Key: v.label}, Type: d.Type()})
	}
	var lock Lock
	var types []Entry
	fields := map[string][]Entry{}
	for _, v := range old {
		types = append(types, Entry{Place: "U|" + v.label, Kind: Type, Name: v.label})
		for name, constant := range v.fields {
			e := Entry{Place: "U|" + v.label + "." + name, Kind: Field, Name: v.label + "." + name}
			if constant != "" {
				e.Facts = []string{FactConst + "=" + constant}
			}
			lock.Entries, fields[v.label] = append(lock.Entries, e), append(fields[v.label], e)
		}
	}
	lock.Entries = append(lock.Entries, types...)
	return findMoves(&model.Client{Types: []*model.Decl{union}}, &lock).variants, len(ratePairs(union, "U", types, fields))
}

// matchEveryPair states the rule for matching variants in the plainest way.
func matchEveryPair(old, current []testVariant) map[string]string {
	shared := func(v, o testVariant) (n int) {
		for name, was := range o.fields {
			if is, has := v.fields[name]; is != "" && was != "" && is != was {
				return 0
			} else if has {
				n++
			}
		}
		return n
	}
	kept := map[string]bool{}
	for _, v := range current {
		kept[v.label] = slices.ContainsFunc(old, func(o testVariant) bool { return o.label == v.label && shared(v, o) == len(o.fields) })
	}
	type pair struct {
		current, old string
		score        int
	}
	var pairs []pair
	moved := map[string]string{}
	for _, v := range current {
		moved["U|"+v.label] = ""
		for _, o := range old {
			score := similarity(shared(v, o), len(v.fields), len(o.fields))
			if v.label == o.label {
				score += sameLabel
			}
			if score > 0 && (v.label == o.label || !kept[v.label] || !kept[o.label]) {
				pairs = append(pairs, pair{"U|" + v.label, "U|" + o.label, score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	taken := map[string]bool{}
	for _, p := range pairs {
		if moved[p.current] == "" && !taken[p.old] {
			moved[p.current], taken[p.old] = p.old, true
		}
	}
	return moved
}

func TestVariantsAreMatchedAsIfEveryPairWereRated(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		names, constants := 1+r.IntN(8), r.IntN(4)
		union := func() (variants []testVariant) {
			for _, label := range r.Perm(16)[:1+r.IntN(16)] {
				v := testVariant{fmt.Sprint("V", label), map[string]string{}}
				for range r.IntN(6) {
					name := fmt.Sprint("f", r.IntN(names))
					if v.fields[name] = ""; r.IntN(3) < constants {
						v.fields[name] = fmt.Sprint(r.IntN(3))
					}
				}
				variants = append(variants, v)
			}
			return variants
		}
		old, current := union(), union()
		got, _ := matchUnion(old, current)
		if want := matchEveryPair(old, current); !maps.Equal(got, want) {
			t.Fatalf("from %v\nto   %v\ngot  %v\nwant %v", old, current, got, want)
		}
	}
}

func TestChangingEveryVariantRatesAFewPairsForEach(t *testing.T) {
	const n = 500
	for name, change := range map[string]func(fields map[string]string){
		"a field is added":             func(f map[string]string) { f["added"] = "" },
		"a common field is removed":    func(f map[string]string) { delete(f, "id") },
		"the discriminator is renamed": func(f map[string]string) { f["type"] = f["kind"]; delete(f, "kind") },
		"the const is dropped":         func(f map[string]string) { f["kind"] = "" },
	} {
		var old, current []testVariant
		for i := range n {
			fields := map[string]string{"id": "", "version": "1", "kind": fmt.Sprint(i), fmt.Sprint("family", i/10): "", fmt.Sprint("own", i): ""}
			old = append(old, testVariant{fmt.Sprint("Old", i), maps.Clone(fields)})
			change(fields)
			current = append(current, testVariant{fmt.Sprint("New", i), fields})
		}
		moved, pairs := matchUnion(old, current)
		if pairs > 5*n || moved["U|New123"] != "U|Old123" {
			t.Errorf("%s: rated %d pairs for %d variants, and New123 was %s", name, pairs, n, moved["U|New123"])
		}
	}
}
