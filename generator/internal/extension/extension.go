// Package extension reads the x-sturdy extensions, which say what OpenAPI cannot: default limits,
// health checks, idempotent writes and rules that classify responses. Package pagerule reads
// x-sturdy-paging. It imports diag, tree and model, and runtime/resilience to check the limits.
package extension

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// The keys of the extensions.
const (
	PagingKey      = "x-sturdy-paging"
	connectionKey  = "x-sturdy-connection"
	errorFieldKey  = "x-sturdy-error-field"
	classifyKey    = "x-sturdy-classify"
	healthCheckKey = "x-sturdy-health-check"
	idempotentKey  = "x-sturdy-idempotent"
)

// Operation is an operation of the model, with its node and its path item's node in the spec.
type Operation struct {
	*model.Operation
	Node, PathItem *tree.Node
	// OtherMedia are the methods that request the same result in other media types.
	OtherMedia []*model.Operation
}

// Reader reads the values of extensions, and records errors in Report.
type Reader struct{ Report *diag.List }

// Apply copies the extensions of the spec's root and of its operations into the model. The
// model's types must be complete, because paths of fields are checked against them.
func (r Reader) Apply(c *model.Client, root *tree.Node, ops []Operation) {
	r.checkKeys(root, "the spec's root", connectionKey, errorFieldKey, classifyKey)
	c.Limits = r.limits(root.Get(connectionKey))
	c.Rules, c.ErrorField = r.rules(root, ops), r.responseField(root, errorFieldKey, nil, ops)
	for _, op := range ops {
		r.checkKeys(op.PathItem, "a path")
		r.checkKeys(op.Node, "an operation", healthCheckKey, idempotentKey, PagingKey, errorFieldKey, classifyKey)
		rules, errorField := r.rules(op.Node, []Operation{op}), r.responseField(op.Node, errorFieldKey, op.Result, []Operation{op})
		for _, method := range append(op.OtherMedia, op.Operation) {
			method.Rules, method.ErrorField = rules, errorField
			method.HealthCheck, method.Idempotent = r.Bool(op.Node, healthCheckKey), r.Bool(op.Node, idempotentKey)
		}
	}
}

// checkKeys rejects a misspelled or misplaced extension, which would silently leave a safeguard off.
func (r Reader) checkKeys(n *tree.Node, where string, known ...string) {
	for _, m := range n.Entries() {
		if strings.HasPrefix(strings.ToLower(m.Key), "x-sturdy") && !slices.Contains(known, m.Key) {
			r.Report.Errorf(m.Position(), "%s is not an extension of %s%s", m.Key, where, spelling.Suggest(m.Key, known))
		}
	}
}

// Bool returns the boolean under a key of a mapping, and false if the key is missing.
func (r Reader) Bool(mapping *tree.Node, key string) bool {
	n := mapping.Get(key)
	if n != nil && n.Kind != tree.Bool {
		r.Report.Errorf(n.Position(), "%s must be true or false, not %s", key, n.JSON())
	}
	return n.True()
}

// limits reads the connection's default limits. It rejects the other settings, because a vendor's
// spec must not be able to decide which certificates the client trusts, where it connects, or which
// file it writes.
func (r Reader) limits(n *tree.Node) (limits []model.Limit) {
	if n == nil {
		return nil
	}
	if n.Kind != tree.Map {
		r.Report.Errorf(n.Position(), "%s must be a mapping of settings, such as MaxConcurrentRequests: 4", connectionKey)
		return nil
	}
	for _, m := range n.Entries() {
		key := strings.ToLower(m.Key)
		if strings.HasPrefix(key, "tls") || strings.HasPrefix(key, "record") ||
			strings.Contains(key, "origin") || strings.Contains(key, "url") || strings.Contains(key, "proxy") {
			r.Report.Errorf(m.Position(), "%s holds only limits; set %s in the connection's settings", connectionKey, m.Key)
			return nil
		}
	}
	settings, err := resilience.ParseSettings([]byte(n.JSON()))
	if err != nil {
		r.Report.Errorf(n.Position(), "%s: %v", connectionKey, err)
	}
	for field, value := range reflect.ValueOf(settings).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); value.Kind() == reflect.Pointer && !value.IsNil() {
			limits = append(limits, model.Limit{Field: field.Name, Key: cmp.Or(key, field.Name), Value: value.Elem().Interface()})
		}
	}
	return limits
}

// HasOnlyKeys reports whether a mapping has only known keys, and records an error for each other key.
func (r Reader) HasOnlyKeys(mapping *tree.Node, what string, known []string) bool {
	ok := true
	for _, m := range mapping.Entries() {
		if !slices.Contains(known, m.Key) {
			hint := cmp.Or(spelling.Suggest(m.Key, known), "; the keys are "+strings.Join(known, ", "))
			r.Report.Errorf(m.Position(), "%q is not a key of %s%s", m.Key, what, hint)
			ok = false
		}
	}
	return ok
}
