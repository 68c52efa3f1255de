package naming

import (
	"cmp"
	"slices"
	"strings"
)

// A variantIndex finds the locked variants that share fields with a variant, without visiting each
// one that has a common field such as "id". It lists each group under each of the group's fields.
//
// Each locked variant's fields are sorted, the most common first, and variants whose fields start
// alike form a group. So {id, x} and {id, y} form the group "id", with the subgroups "x" and "y". The
// variant {id, x, z} is rated once against "id", and once more, and higher, against "x".
type variantIndex map[variantField][]*variantGroup

// anyConstant in a group's field says that all members have a const there, but maybe not the same.
const anyConstant = "\x00"

type variantGroup struct {
	parent *variantGroup
	// fields are those that all members have, after those of the parent.
	fields []variantField
	// members are in the lock's order, and have equally many fields.
	members []*lockedVariant
}

// firstFree returns the first member that is not taken, or nil.
func (g *variantGroup) firstFree() *lockedVariant {
	for ; len(g.members) > 0; g.members = g.members[1:] {
		if !g.members[0].taken {
			return g.members[0]
		}
	}
	return nil
}

func indexVariants(variants []*lockedVariant) variantIndex {
	counts := map[variantField]int{}
	for _, v := range variants {
		for _, f := range v.fields {
			counts[f]++
		}
	}
	for _, v := range variants {
		slices.SortFunc(v.fields, func(a, b variantField) int {
			return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a.name, b.name))
		})
	}
	// One const that differs rules a variant out, so a group's members must have theirs in the same fields.
	type shape struct {
		size      int
		constants string
	}
	index := variantIndex{}
	for _, members := range groupBy(variants, func(v *lockedVariant) shape { return shape{len(v.fields), strings.Join(v.constantNames(), "\n")} }) {
		g := &variantGroup{members: members}
		for _, name := range members[0].constantNames() {
			g.fields = append(g.fields, variantField{name, anyConstant})
		}
		index.add(g, 0)
	}
	return index
}

func (old *lockedVariant) constantNames() (names []string) {
	for _, f := range old.fields {
		if f.constant != "" {
			names = append(names, f.name)
		}
	}
	slices.Sort(names)
	return names
}

func groupBy[K comparable](variants []*lockedVariant, key func(*lockedVariant) K) map[K][]*lockedVariant {
	groups := map[K][]*lockedVariant{}
	for _, v := range variants {
		k := key(v)
		groups[k] = append(groups[k], v)
	}
	return groups
}

// add lists a group and its subgroups. The members are known to agree in their first n fields.
func (index variantIndex) add(g *variantGroup, n int) {
	for ; n < len(g.members[0].fields); n++ {
		subgroups := groupBy(g.members, func(v *lockedVariant) variantField { return v.fields[n] })
		if len(subgroups) > 1 {
			for _, members := range subgroups {
				index.add(&variantGroup{parent: g, members: members}, n)
			}
			break
		}
		g.fields = append(g.fields, g.members[0].fields[n])
	}
	for _, f := range g.fields {
		index[f] = append(index[f], g)
	}
}

// appendPairs rates a variant against each group that is listed under one of its fields. A member's
// highest rating is its own [similarity].
func (index variantIndex) appendPairs(pairs []variantPair, key string, own map[string]string) []variantPair {
	// unmatched counts the variant's consts in which members of the group may differ from it.
	type overlap struct{ shared, unmatched int }
	rated := map[*variantGroup]overlap{nil: {}}
	var rate func(g *variantGroup) overlap
	rate = func(g *variantGroup) overlap {
		o, done := rated[g]
		if done {
			return o
		}
		o = rate(g.parent)
		for _, f := range g.fields {
			switch constant, has := own[f.name]; {
			case !has:
			case f.constant == anyConstant && constant != "":
				o.shared, o.unmatched = o.shared+1, o.unmatched+1
			case f.constant == anyConstant, f.constant == "":
				o.shared++
			case f.constant == constant:
				o.unmatched--
			}
		}
		if rated[g] = o; o.shared > 0 && o.unmatched == 0 {
			pairs = append(pairs, variantPair{key, g, similarity(o.shared, len(own), len(g.members[0].fields))})
		}
		return o
	}
	for name, constant := range own {
		// Where the variant has a const, only the groups with the same const can match.
		for _, g := range slices.Concat(index[variantField{name, ""}], index[variantField{name, cmp.Or(constant, anyConstant)}]) {
			rate(g)
		}
	}
	return pairs
}
