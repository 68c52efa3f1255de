package spec

import (
	"errors"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// fault is a broken reference or a malformed operation. Faults are gathered and reported at the
// end, because a fault is an error only if the client needs that part of the spec.
type fault struct {
	// node is the value of the reference if isRef is set, and otherwise the operation.
	node  *tree.Node
	isRef bool
	// as is the kind of object that the fault makes unreadable.
	as *object
	// path is the name of that object, if it is a path.
	path     string
	position diag.Position
	err      error
}

func (c *normalizer) addBrokenRef(as *object, ref *tree.Node, err error) {
	c.faults = append(c.faults, fault{node: ref, isRef: true, as: as, position: ref.Position(), err: err})
}

func (c *normalizer) addBadMethod(operation tree.Field, err error) {
	c.faults = append(c.faults, fault{node: operation.Value, as: pathObject, position: operation.Position(), err: err})
}

// affectsWholeClient reports whether a fault may lie outside all operations and schemas, so that no
// selection of operations avoids it.
func (f fault) affectsWholeClient() bool {
	return slices.Contains([]*object{documentObject, mapObject, securitySchemeObject, serverObject, variableObject}, f.as)
}

// relevantFaults returns the faults in the parts of the spec that the client is generated from.
func (c *normalizer) relevantFaults() []fault {
	if c.faults == nil || c.selection.Include == nil && c.selection.Exclude == nil {
		return slices.Clone(c.faults) // without a selection, every named schema is generated
	}
	graph := c.graph()
	return slices.DeleteFunc(slices.Clone(c.faults), func(f fault) bool {
		if f.as == pathObject {
			return c.selection.omitsPath(f.path)
		}
		return !f.affectsWholeClient() && !graph.isUsed(f.node)
	})
}

// isSpecMistake reports whether the spec is at fault. If a file merely cannot be read, the user must
// make it available, and a workaround would lose types for no reason.
func (c *normalizer) isSpecMistake(f fault) bool {
	if remote, ok := errors.AsType[remoteError](f.err); ok {
		return remote.mapping != nil && !c.files.isWrongDirectory(remote.mapping)
	}
	return !errors.As(f.err, new(fileError)) || errors.As(f.err, new(missingError))
}

const initAdvice = `To go on, run "sturdy init" on the spec, which writes an overlay or an exclusion for this`

// reportFaults records an error for each fault. The advice, if any, follows each mistake in the spec.
func (c *normalizer) reportFaults(faults []fault, advice string) {
	groups := map[remoteGroupKey]*remoteGroup{}
	for _, f := range faults {
		remote, isRemote := errors.AsType[remoteError](f.err)
		switch isMistake := c.isSpecMistake(f); {
		case f.as == mappingValue: // this is only a warning, which has been recorded
		case isMistake && advice != "":
			c.report.Errorf(f.position, "%s %s", sentence(f.err.Error()), advice)
		case isMistake || !isRemote:
			c.report.Errorf(f.position, "%v", f.err)
		default:
			if groups[remote.groupKey()] == nil {
				groups[remote.groupKey()] = &remoteGroup{}
			}
			groups[remote.groupKey()].add(f, remote.url)
		}
	}
	for _, group := range groups {
		c.report.Errorf(group.first.position, "%s", group.message())
	}
}

// sentence ends a message with a full stop, unless it ends with a question.
func sentence(message string) string {
	if strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}
