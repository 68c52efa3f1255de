package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/paging"
)

var (
	usualList = regexp.MustCompile(`^(items?|results?|data|values?|records|content|entries|entry|hits|rows|elements|resources|nodes|edges|objects|list|docs|collection|hydramember|features|matches)$`)
	// sideList matches what comes beside the items, unless the operation is named after it.
	sideList = regexp.MustCompile(`^(links?|included|includes|schemas|sort|sorts|sorting|filters|columns|infos|notices|unreachable|aggregations|suggestions|(failed|missing|skipped|related).*|.*(errors?|warnings?|warningmessages|facets?|exception))$`)
	// envelope matches the objects that wrap a list.
	envelope = regexp.MustCompile(`^(data|d|embedded|hits|payload|body|page|content|items|feed|collection|.*(results?|response|list|connection))$`)
	identity = named(`id|gid|uid|uuid|guid`, scalar)
)

// DeclaredList finds the list of an operation that is known to be paged. It returns a
// nil item type if the response has none, or several that are as likely.
func (o *Operation) DeclaredList() (path []string, item *model.Type) {
	if path, item = onlyList(o.op.Result); item != nil {
		return path, item
	}
	return o.mainList()
}

// onlyList finds the list where there is one candidate within two levels: the one that is
// no list of errors or links, or else the one with a usual name. Rules without items rely
// on this choice, so it must not change.
func onlyList(t *model.Type) (path []string, item *model.Type) {
	lists := slices.DeleteFunc(walk(fieldsOf(t), func(v *value) bool { return len(v.fields) == 1 && v.field().Type.Is(model.Object) }), func(v value) bool {
		return v.field().Type.Item() == nil || slices.ContainsFunc(v.path(), func(name string) bool {
			return slices.Contains([]string{"errors", "warnings", "links", "_links", "webexception"}, strings.ToLower(name))
		})
	})
	if len(lists) > 0 && len(lists[0].fields) == 1 {
		lists = slices.DeleteFunc(lists, func(v value) bool { return len(v.fields) > 1 })
	}
	if len(lists) > 1 {
		lists = slices.DeleteFunc(lists, func(v value) bool {
			return !slices.Contains([]string{"items", "results", "data", "value", "values"}, strings.ToLower(v.field().Wire))
		})
	}
	if len(lists) != 1 {
		return nil, nil
	}
	return lists[0].path(), lists[0].field().Type.Item()
}

// mainList finds the list that the operation is about.
func (o *Operation) mainList() (path []string, item *model.Type) {
	if item := o.op.Result.Item(); item != nil {
		return nil, item
	}
	top := fieldsOf(o.op.Result)
	segment, title := singular(plain(o.lastSegment())), plain(o.op.ID+o.op.Path)
	objects := 0
	for i := range top {
		if top[i].field().Type.Present().Struct() != nil && !signalGroup.MatchString(top[i].name) && !sideList.MatchString(top[i].name) {
			objects++
		}
	}
	wrapsOne := objects == 1 && find(top, identity) == nil
	values := walk(top, func(v *value) bool {
		return envelope.MatchString(v.name) || singular(v.name) == segment ||
			wrapsOne && len(v.fields) == 1 && !signalGroup.MatchString(v.name) && !sideList.MatchString(v.name)
	})
	var best *value
	bestScore, tied := 0, false
	owners := map[*model.Type]*listOwner{}
	for i := range values {
		v := &values[i]
		if v.field().Type.Item() == nil {
			continue
		}
		t := o.op.Result
		if len(v.fields) > 1 {
			t = v.fields[len(v.fields)-2].Type
		}
		if owners[t] == nil {
			owners[t] = newListOwner(t)
		}
		switch score := listScore(v, owners[t], segment, title); {
		case score > bestScore:
			best, bestScore, tied = v, score, false
		case score == bestScore:
			tied = true
		}
	}
	if best == nil || tied {
		return nil, nil
	}
	return best.path(), best.field().Type.Item()
}

// widestEnvelope is how many fields the object around a list has at most, as a rule.
const widestEnvelope = 10

// listOwner describes an object that has lists among its fields.
type listOwner struct {
	width int
	// isRecord marks one record, which is no page of a list that it happens to have.
	isRecord     bool
	hasUsualList bool
	// counted has the nouns that fields such as total_users count.
	counted map[string]bool
}

func newListOwner(t *model.Type) *listOwner {
	fields := fieldsOf(t)
	owner := &listOwner{width: len(fields), hasUsualList: find(fields, usualListField) != nil, counted: map[string]bool{}}
	owner.isRecord = (owner.width > widestEnvelope || find(fields, identity) != nil) && find(fields, totalField, nextLinkField, nextCursorField, moreField) == nil
	for i := range fields {
		if noun := countedNoun(fields[i].name); noun != "" && fields[i].is(number) {
			owner.counted[noun] = true
		}
	}
	return owner
}

// listScore rates a list as the items of a page, and is 0 for one that cannot be. The
// segment is the stem of the path's last name, and the title the plain ID and path.
func listScore(v *value, owner *listOwner, segment, title string) int {
	noun := listNoun(v.name)
	endsPath := noun != "" && strings.HasSuffix(segment, noun)
	byName := 0
	switch {
	case noun == segment && noun != "link":
		byName = 8
	case owner.width > 1 && (!endsPath || owner.hasUsualList) && sideList.MatchString(v.name):
		return 0
	case v.name == "edges" || v.name == "features" || v.name == "matches":
		byName = 6 // less sure than nodes or results beside it
	case usualList.MatchString(v.name):
		byName = 8
	case endsPath || segment != "" && strings.HasSuffix(noun, segment):
		byName = 6
	case owner.counted[noun]:
		byName = 4
	case noun != "" && strings.Contains(title, noun):
		byName = 2
	}
	ofObjects := kindOf(v.field().Type.Item())&object != 0
	if byName < 4 && (owner.isRecord || !ofObjects && owner.width > widestEnvelope) {
		return 0
	}
	score := byName + maxDepth + 1 - len(v.fields)
	if ofObjects {
		score += 5
	}
	return score
}

// pagesInnerLists reports whether the inputs page or cap a list inside each item, as in a
// batch of searches or of histories. Reading the outer list would pass for reading all.
func (o *Operation) pagesInnerLists(p *model.Paging) bool {
	fields := fieldsOf(p.Item)
	nested := find(fields, usualListField)
	switch {
	case nested == nil || p.Items == nil || p.Style == string(paging.Cursor):
		return false
	case o.counter() == nil:
		return nested.field().Wire == p.Items[len(p.Items)-1] && o.limit() != nil
	}
	return find(fields, totalField) != nil && find(fields, pageInput, offsetInput) != nil
}

var usualListField = pattern{name: usualList, kinds: list}

// countedNoun returns the stem of "users" for a name such as totalusers or usercount, or else "".
func countedNoun(name string) string {
	counted := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "total"), "numberof"), "count")
	if counted == name {
		return ""
	}
	return singular(counted)
}

func listNoun(name string) string { return singular(strings.TrimSuffix(name, "list")) }

// singular maps both numbers of an English noun to one stem.
func singular(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimRight(noun, "es")
}
