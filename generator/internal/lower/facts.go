package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// The extensions that hold what a description cannot.
const (
	factConnection  = "x-sturdy-connection"
	factErrorField  = "x-sturdy-error-field"
	factClassify    = "x-sturdy-classify"
	factPaging      = "x-sturdy-paging"
	factHealthCheck = "x-sturdy-health-check"
	factIdempotent  = "x-sturdy-idempotent"
)

// checkFacts refuses a misspelt or misplaced extension, which would otherwise
// leave a safeguard off without a word.
func (l *lowerer) checkFacts(n *tree.Node, where string, known ...string) {
	for _, m := range n.Entries() {
		if strings.HasPrefix(strings.ToLower(m.Key), "x-sturdy") && !slices.Contains(known, m.Key) {
			l.report.Errorf(m.Position(), "%s is not an extension of %s%s", m.Key, where, spelling.Suggest(m.Key, known))
		}
	}
}

func (l *lowerer) facts(op operation) {
	n := op.at.Node
	l.checkFacts(op.at.Parent.Node, "a path")
	l.checkFacts(n, "an operation", factHealthCheck, factIdempotent, factPaging, factErrorField, factClassify)
	op.HealthCheck, op.Idempotent = l.flag(n, factHealthCheck), l.flag(n, factIdempotent)
}

func (l *lowerer) flag(owner *tree.Node, key string) bool {
	n := owner.Get(key)
	if n != nil && n.Kind != tree.Bool {
		l.report.Errorf(n.Position(), "%s must be true or false, not %s", key, n.JSON())
	}
	return n.True()
}

// connection reads the source's default limits. A vendor's file must not be able
// to decide whom the client trusts or where it connects.
func (l *lowerer) connection() {
	l.checkFacts(l.doc.Root, "the description's root", factConnection, factErrorField, factClassify)
	n := l.doc.Root.Get(factConnection)
	if n == nil {
		return
	}
	if n.Kind != tree.Map {
		l.report.Errorf(n.Position(), "%s must be a mapping of settings, such as MaxConcurrentRequests: 4", factConnection)
		return
	}
	for _, m := range n.Fields {
		key := strings.ToLower(m.Key)
		if strings.HasPrefix(key, "tls") || strings.Contains(key, "origin") || strings.Contains(key, "url") || strings.Contains(key, "proxy") {
			l.report.Errorf(m.Position(), "%s holds only limits; set %s in the connection's settings", factConnection, m.Key)
			return
		}
	}
	var err error
	if l.client.Connection, err = resilience.ParseSettings([]byte(n.JSON())); err != nil {
		l.report.Errorf(n.Position(), "%s: %v", factConnection, err)
	}
}
