package pagerule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	commonList = regexp.MustCompile(`^(items?|results?|data|values?|records|content|entries|entry|hits|rows|elements|` +
		`resources|nodes|edges|objects|list|docs|collection|hydramember|features|matches)$`)
	// auxiliaryList matches lists that are not the items, unless the path is named after them.
	auxiliaryList = regexp.MustCompile(`^(links?|included|includes|schemas|sort|sorts|sorting|filters|columns|infos|notices|unreachable|` +
		`aggregations|suggestions|(failed|missing|skipped|related).*|.*(errors?|warnings?|warningmessages|facets?|exception))$`)
	// envelope matches the objects that wrap a list.
	envelope = regexp.MustCompile(`^(data|d|embedded|hits|payload|body|page|content|items|feed|collection|` +
		`.*(results?|response|list|connection))$`)
	idField = named(`id|gid|uid|uuid|guid`, scalar)
)

// defaultList finds the list of an operation that is known to be paged. It returns a nil item type
// if the response has no list, or several that are equally likely.
func (o *operation) defaultList() (path []string, item *model.Type) {
	if path, item = onlyList(o.Result); item != nil {
		return path, item
	}
	return o.mainList()
}

// onlyList finds the only list in the top two levels of t, ignoring lists of errors and links. Of
// several lists it takes the only one with a common name. Declared rules that omit "items" rely on
// this choice, so it must not change.
func onlyList(t *model.Type) (path []string, item *model.Type) {
	fields := walk(fieldsOf(t), func(v *candidate) bool { return len(v.fields) == 1 && v.field().Type.Is(model.Object) })
	lists := slices.DeleteFunc(fields, func(v candidate) bool {
		return v.field().Type.Item() == nil || slices.ContainsFunc(v.path(), func(name string) bool {
			return slices.Contains([]string{"errors", "warnings", "links", "_links", "webexception"}, strings.ToLower(name))
		})
	})
	if len(lists) > 0 && len(lists[0].fields) == 1 {
		lists = slices.DeleteFunc(lists, func(v candidate) bool { return len(v.fields) > 1 })
	}
	if len(lists) > 1 {
		lists = slices.DeleteFunc(lists, func(v candidate) bool {
			return !slices.Contains([]string{"items", "results", "data", "value", "values"}, strings.ToLower(v.field().WireName))
		})
	}
	if len(lists) != 1 {
		return nil, nil
	}
	return lists[0].path(), lists[0].field().Type.Item()
}

// mainList finds the list that holds the operation's items: the one with the single best score.
func (o *operation) mainList() (path []string, item *model.Type) {
	if item := o.Result.Item(); item != nil {
		return nil, item
	}
	top := fieldsOf(o.Result)
	segment, idAndPath := singular(spelling.Fold(o.lastSegment())), spelling.Fold(o.ID+o.Path)
	objects := slices.DeleteFunc(slices.Clone(top), func(v candidate) bool {
		return v.field().Type.Unwrapped().Struct() == nil || metadataGroup.MatchString(v.name) || auxiliaryList.MatchString(v.name)
	})
	wrapsOneObject := len(objects) == 1 && find(top, idField) == nil
	candidates := walk(top, func(v *candidate) bool {
		return envelope.MatchString(v.name) || singular(v.name) == segment ||
			wrapsOneObject && len(v.fields) == 1 && v.field() == objects[0].field()
	})
	var best *candidate
	bestScore, tied := 0, false
	parents := map[*model.Type]*listParent{}
	for i := range candidates {
		v := &candidates[i]
		if v.field().Type.Item() == nil {
			continue
		}
		t := o.Result
		if len(v.fields) > 1 {
			t = v.fields[len(v.fields)-2].Type
		}
		if parents[t] == nil {
			parents[t] = newListParent(t)
		}
		switch score := listScore(v, parents[t], segment, idAndPath); {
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

// maxEnvelopeFields is the most fields that an object which only wraps a list usually has.
const maxEnvelopeFields = 10

// listParent describes an object that has lists among its fields.
type listParent struct {
	fieldCount int
	// isRecord marks a single record that happens to contain a list, as opposed to a page.
	isRecord      bool
	hasCommonList bool
	// counted has the nouns that fields such as total_users count.
	counted map[string]bool
}

func newListParent(t *model.Type) *listParent {
	fields := fieldsOf(t)
	parent := &listParent{fieldCount: len(fields), hasCommonList: find(fields, commonListField) != nil, counted: map[string]bool{}}
	parent.isRecord = (parent.fieldCount > maxEnvelopeFields || find(fields, idField) != nil) &&
		find(fields, totalField, nextLinkField, nextCursorField, moreField) == nil
	for i := range fields {
		if noun := countedNoun(fields[i].name); noun != "" && fields[i].is(number) {
			parent.counted[noun] = true
		}
	}
	return parent
}

// listScore rates how likely a list is to hold the items of a page; 0 rules it out. The segment is
// the singular of the path's last segment, and idAndPath is the folded operationId and path.
func listScore(v *candidate, parent *listParent, segment, idAndPath string) int {
	noun := listNoun(v.name)
	endsPath := noun != "" && strings.HasSuffix(segment, noun)
	byName := 0
	switch {
	case noun == segment && noun != "link":
		byName = 8
	case parent.fieldCount > 1 && (!endsPath || parent.hasCommonList) && auxiliaryList.MatchString(v.name):
		return 0
	case v.name == "edges" || v.name == "features" || v.name == "matches":
		byName = 6 // less likely than a sibling named nodes or results
	case commonList.MatchString(v.name):
		byName = 8
	case endsPath || segment != "" && strings.HasSuffix(noun, segment):
		byName = 6
	case parent.counted[noun]:
		byName = 4
	case noun != "" && strings.Contains(idAndPath, noun):
		byName = 2
	}
	ofObjects := kindOf(v.field().Type.Item())&object != 0
	if byName < 4 && (parent.isRecord || !ofObjects && parent.fieldCount > maxEnvelopeFields) {
		return 0
	}
	score := byName + maxDepth + 1 - len(v.fields)
	if ofObjects {
		score += 5
	}
	return score
}

// pagesInnerLists reports whether the paging parameters apply to a list inside each item, as in a batch
// of searches. Iterating over the outer list would then look complete, and miss data.
func (o *operation) pagesInnerLists(p *model.Paging) bool {
	fields := fieldsOf(p.Item)
	nested := find(fields, commonListField)
	switch {
	case nested == nil || p.Items == nil || p.Style == model.CursorStyle:
		return false
	case o.counterRule() == nil:
		return nested.field().WireName == p.Items[len(p.Items)-1] && o.limit() != nil
	}
	return find(fields, totalField) != nil && find(fields, pageInput, offsetInput) != nil
}

var commonListField = pattern{name: commonList, kinds: list}

// countedNoun returns the stem of "users" for a name such as totalusers or usercount, or else "".
func countedNoun(name string) string {
	counted := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "total"), "numberof"), "count")
	if counted == name {
		return ""
	}
	return singular(counted)
}

func listNoun(name string) string { return singular(strings.TrimSuffix(name, "list")) }

// singular maps the singular and the plural of an English noun to the same stem.
func singular(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimRight(noun, "es")
}
