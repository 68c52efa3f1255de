package spec

import (
	"context"
	"errors"
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"
	high "github.com/pb33f/libopenapi/datamodel/high/overlay"
	"github.com/pb33f/libopenapi/datamodel/low"
	lowoverlay "github.com/pb33f/libopenapi/datamodel/low/overlay"
	"github.com/pb33f/libopenapi/overlay"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// applyOverlay returns root as the named OpenAPI Overlay file changes it, or nil
// after recording an error.
func applyOverlay(root *tree.Node, name string, report *diag.List) *tree.Node {
	data, err := tree.ReadFile(name)
	if err != nil {
		report.Errorf(diag.Position{File: name}, "cannot read the overlay: %v", err)
		return nil
	}
	written := tree.Parse(name, data, report)
	if written == nil {
		return nil
	}
	if checkActions(written, report); report.Failed() {
		return nil
	}
	parsed, err := readOverlay(written)
	if err != nil {
		report.Errorf(written.Position(), "not an overlay: %v", err)
		return nil
	}
	position := func(action *high.Action) diag.Position {
		if i, actions := slices.Index(parsed.Actions, action), written.Get("actions").Elements(); i >= 0 && i < len(actions) {
			return actions[i].Position()
		}
		return written.Position()
	}
	result, err := overlay.Apply([]byte(root.JSON()), parsed)
	if failed, ok := errors.AsType[*overlay.OverlayError](err); ok {
		report.Errorf(position(failed.Action), "this action cannot be applied: %v", failed.Cause)
		return nil
	}
	if err != nil {
		report.Errorf(written.Position(), "not an overlay: %v", err)
		return nil
	}
	// A correction that no longer applies must not lapse without a word.
	for _, w := range result.Warnings {
		report.Errorf(position(w.Action), "%s: %s; correct the target or remove the action", w.Target, w.Message)
	}
	changed := tree.Parse(name, result.Bytes, report)
	if report.Failed() {
		return nil
	}
	added := map[string]*tree.Node{}
	indexScalars(written, added)
	return relocated(changed, root, written, added)
}

// checkActions refuses what the overlay library would pass over without a word.
func checkActions(written *tree.Node, report *diag.List) {
	effects := []string{"update", "remove", "copy", "$ref"}
	known := append([]string{"target", "description"}, effects...)
	for _, action := range written.Get("actions").Elements() {
		for _, m := range action.Entries() {
			if !slices.Contains(known, m.Key) && !strings.HasPrefix(m.Key, "x-") {
				report.Errorf(m.Position(), "%q is not a key of an action%s", m.Key, spelling.Suggest(m.Key, known))
			} else if m.Key == "remove" && m.Value.Kind != tree.Bool {
				report.Errorf(m.Value.Position(), "remove must be true or false, not %s", m.Value.Kind)
			}
		}
		if !report.Failed() && !slices.ContainsFunc(effects, func(key string) bool { return action.Get(key) != nil }) {
			report.Errorf(action.Position(), "this action does nothing; give it update, remove or copy")
		}
	}
}

func readOverlay(written *tree.Node) (*high.Overlay, error) {
	if written.Kind != tree.Map {
		return nil, errors.New("it is " + written.Kind.String())
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(written.JSON()), &document); err != nil {
		return nil, err
	}
	var model lowoverlay.Overlay
	if err := low.BuildModel(document.Content[0], &model); err != nil {
		return nil, err
	}
	if err := model.Build(context.Background(), nil, document.Content[0], nil); err != nil {
		return nil, err
	}
	return high.NewOverlay(&model), nil
}

func indexScalars(n *tree.Node, byText map[string]*tree.Node) {
	if n.Scalar() {
		byText[n.Text] = n
	}
	for _, item := range n.Items {
		indexScalars(item, byText)
	}
	for _, m := range n.Fields {
		indexScalars(m.Value, byText)
	}
}

// relocated gives back the positions that the overlay library drops. What was there
// before keeps its own, and what is new points into the overlay.
func relocated(n, before, overlayRoot *tree.Node, added map[string]*tree.Node) *tree.Node {
	if !before.Is(n.Kind) || n.Scalar() && n.JSON() != before.JSON() {
		before = nil
	}
	var out *tree.Node
	switch {
	case before != nil && n.Kind < tree.List:
		return before
	case before != nil:
		out = before.Made(n.Kind, "")
	case n.Scalar() && added[n.Text] != nil:
		return added[n.Text].Made(n.Kind, n.Text)
	default:
		out = overlayRoot.Made(n.Kind, n.Text)
	}
	for i, item := range n.Items {
		var old *tree.Node
		if i < len(before.Elements()) {
			old = before.Items[i]
		}
		out.Items = append(out.Items, relocated(item, old, overlayRoot, added))
	}
	for _, m := range n.Fields {
		out.Set(m.Key, relocated(m.Value, before.Get(m.Key), overlayRoot, added))
	}
	return out
}
