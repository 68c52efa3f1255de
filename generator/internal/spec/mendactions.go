package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// location is where a node is in a file. Each step is a key or an index.
type location struct {
	file  *file
	steps []any
}

// key returns the key that is n steps from the end, or "".
func (l location) key(n int) string {
	if n >= len(l.steps) {
		return ""
	}
	key, _ := l.steps[len(l.steps)-1-n].(string)
	return key
}

// up returns the query for the node that is n levels above.
func (l location) up(n int) string { return overlay.Query(l.steps[:max(0, len(l.steps)-n)]...) }

// locationsOf finds the nodes of the faults. A YAML alias gives a node several locations.
func (f *files) locationsOf(faults []fault) map[*tree.Node][]location {
	wanted, locations := nodeSet{}, map[*tree.Node][]location{}
	for _, each := range faults {
		wanted[each.node] = true
	}
	var walk func(in *file, n *tree.Node, steps []any)
	walk = func(in *file, n *tree.Node, steps []any) {
		if wanted[n] {
			locations[n] = append(locations[n], location{in, slices.Clone(steps)})
		}
		for i, item := range n.Items {
			walk(in, item, append(steps, i))
		}
		for _, field := range n.Fields {
			walk(in, field.Value, append(steps, field.Key))
		}
	}
	walked := map[*file]bool{nil: true}
	for _, in := range f.loaded {
		if !walked[in] {
			walked[in] = true
			walk(in, in.root, nil)
		}
	}
	return locations
}

// edit is what an overlay does about a fault at one location.
type edit struct {
	fault
	at     location
	remedy string
	// update is a YAML mapping to merge into the object that holds the reference, or "".
	update string
	// removeRef removes the reference from its object, and removeObject removes the whole object.
	removeRef, removeObject bool
}

// removalDepth is the depth of the object that the edit removes, or 0 if it removes none.
func (e edit) removalDepth() int {
	if !e.removeObject {
		return 0
	}
	return len(e.at.steps)
}

const anyJSON = "{application/json: {}}"

// replacements returns the edits that put the emptiest valid object in the place of a fault.
func (m *mender) replacements(f fault) (edits []edit) {
	for _, at := range m.locations[f.node] {
		e := edit{fault: f, at: at, removeRef: true, remedy: "The reference is removed."}
		switch {
		case !f.isRef && isExtensionMethod(at):
			e.remedy, e.removeObject = "The operation is moved under additionalOperations.", true
		case !f.isRef:
			e.remedy, e.removeObject = "The operation is left out.", true
		case f.as == schemaObject:
			e.remedy = "The reference is removed, so that the schema accepts any value."
		case f.as == responseObject && m.version == swagger2:
			e.remedy, e.update = "The response is read as any JSON.", "{schema: {}}"
		case f.as == responseObject:
			e.remedy, e.update = "The response is read as any JSON.", "{content: "+anyJSON+"}"
		case f.as == bodyObject:
			e.remedy, e.update = "The request body is sent as any JSON.", "{content: "+anyJSON+"}"
		case f.as == mapObject && at.key(1) == "content":
			e.remedy, e.update = "The content is any JSON.", anyJSON
		case f.as == mapObject && at.key(1) == "responses" && m.version == swagger2:
			e.remedy, e.update = "The response is read as any JSON.", "{default: {schema: {}}}"
		case f.as == mapObject && at.key(1) == "responses":
			e.remedy, e.update = "The response is read as any JSON.", "{default: {content: "+anyJSON+"}}"
		case f.as == parameterObject:
			e.remedy, e.removeObject = "The parameter is left out.", true
		case f.as == pathObject:
			e.remedy = "The operations that it would add to the path are left out."
		case f.as == serverObject:
			e.remedy, e.removeObject = "The server is left out.", true
		}
		edits = append(edits, e)
	}
	return edits
}

// isExtensionMethod reports whether an operation is under a well-known HTTP method that OpenAPI has
// no key for, as opposed to a misspelt one.
func isExtensionMethod(at location) bool {
	return slices.Contains(strings.Fields("COPY LINK LOCK MERGE MKCOL MOVE PROPFIND PROPPATCH PURGE REPORT SEARCH UNLINK UNLOCK"),
		strings.ToUpper(at.key(0)))
}

// One action can correct a reference wherever it occurs, which is easier to review than an action
// for each use. But such an action searches the whole file, so only a few of them are written.
const (
	minUsesForSearch = 4
	maxSearches      = 10
)

// overlayMends returns one mend for all the edits that have the same problem and remedy.
func (m *mender) overlayMends(edits []edit) []Mend {
	// An object may hold other edits, so removals come last, and all but the deepest wait for a later call.
	deepest := 0
	for _, e := range edits {
		deepest = max(deepest, e.removalDepth())
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.removeObject && e.removalDepth() < deepest })
	type groupKey struct{ problem, remedy string }
	var groups [][]edit
	indexes, editedAs := map[groupKey]int{}, map[*tree.Node]*object{}
	for _, e := range edits {
		// One node can be read as two kinds of object, such as a header and its schema. One edit cures both.
		if editedAs[e.node] = cmp.Or(editedAs[e.node], e.as); editedAs[e.node] != e.as {
			continue
		}
		key := groupKey{e.err.Error(), e.remedy}
		if _, ok := indexes[key]; !ok {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], e)
	}
	mixed := m.mixedRefs()
	slices.SortStableFunc(groups, func(a, b []edit) int { return cmp.Or(a[0].removalDepth()-b[0].removalDepth(), len(b)-len(a)) })
	var mends []Mend
	searches, written := 0, map[overlay.Action]bool{}
	for _, group := range groups {
		first := group[0]
		search := len(group) >= minUsesForSearch && searches < maxSearches && !first.removeObject && !mixed[first.node.Text]
		if search {
			searches++
		}
		mend, positions := Mend{Problem: sentence(first.err.Error()), Remedy: first.remedy}, map[diag.Position]bool{}
		for _, e := range group {
			if !positions[e.position] {
				positions[e.position], mend.Positions = true, append(mend.Positions, e.position)
			}
			for _, action := range m.actions(e, search && e.at.key(0) == "$ref", mixed[e.node.Text]) {
				if action.File = e.at.file.ref; !written[action] {
					written[action], mend.Actions = true, append(mend.Actions, action)
				}
			}
		}
		mends = append(mends, mend)
	}
	return mends
}

// mixedRefs returns the texts of the broken references that may need different edits in different
// places. An action cannot find those references by their text.
func (m *mender) mixedRefs() map[string]bool {
	kinds, mixed := map[string]*object{}, map[string]bool{}
	for _, f := range m.faults {
		if text := f.node.Text; f.isRef && f.as != mappingValue {
			kinds[text] = cmp.Or(kinds[text], f.as)
			mixed[text] = mixed[text] || kinds[text] != f.as || f.as == mapObject || f.node.Is(tree.Null)
		}
	}
	return mixed
}

// actions returns the overlay actions for an edit. If search is set, they apply to the whole file.
func (m *mender) actions(e edit, search, isMixed bool) (actions []overlay.Action) {
	if !e.isRef {
		if method := strings.ToUpper(e.at.key(0)); isExtensionMethod(e.at) {
			actions = []overlay.Action{
				{Target: e.at.up(1), Update: "{additionalOperations: {" + method + ": {}}}"},
				{Target: e.at.up(1) + ".additionalOperations." + method, Copy: e.at.up(0)},
			}
		}
		return append(actions, overlay.Action{Target: e.at.up(0), Remove: true})
	}
	key, object := overlay.Child(e.at.key(0)), e.at.up(1)
	// An item of a list is always removed by its content, because each removal changes the indexes.
	_, inList := e.at.steps[max(0, len(e.at.steps)-2)].(int)
	if len(e.at.steps) > 1 && (!isMixed && e.node.Is(tree.String) || e.removeObject && inList) {
		// With these conditions, the action stops matching when the vendor corrects the spec. That is an
		// error which tells the user to remove the action, so it cannot hide the correction.
		condition := "@" + key + " == " + overlay.Literal(e.node.Text)
		if e.node.Is(tree.Null) {
			condition = "@" + key + " == null"
		}
		if component := m.missingComponent(e.node); component != "" {
			condition += " && !" + component
		}
		if object = e.at.up(2) + "[?" + condition + "]"; search {
			object = "$..[?" + condition + "]"
		}
	}
	if e.update != "" {
		actions = append(actions, overlay.Action{Target: object, Update: e.update})
	}
	switch {
	case e.removeObject:
		actions = append(actions, overlay.Action{Target: object, Remove: true})
	case e.removeRef:
		actions = append(actions, overlay.Action{Target: object + key, Remove: true})
	}
	return actions
}

// missingComponent returns the query for the component that a broken reference names, or "".
func (m *mender) missingComponent(ref *tree.Node) string {
	pointer, ok := strings.CutPrefix(ref.Text, "#/")
	tokens := tokensOf(pointer)
	if !ok || m.files.knownReferent(ref) != nil || (target{tokens: tokens}).section() == "" {
		return ""
	}
	var steps []any
	for _, token := range tokens {
		steps = append(steps, token)
	}
	return overlay.Query(steps...)
}

// repoint returns an edit for each broken reference whose target is clear.
func (m *mender) repoint(faults []fault) (edits []edit) {
	finder := newTargetFinder(m.files)
	for _, f := range faults {
		if !f.isRef {
			continue
		}
		ref := finder.intendedRef(f)
		if ref == "" {
			continue
		}
		for _, at := range m.locations[f.node] {
			update := "{" + strconv.Quote(at.key(0)) + ": " + strconv.Quote(ref) + "}"
			edits = append(edits, edit{fault: f, at: at, update: update, remedy: "It now points at " + strconv.Quote(ref) + "."})
		}
	}
	return edits
}
