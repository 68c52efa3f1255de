package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// piException is the field in which the PI Web API reports a failure that happens after it has sent
// status 200. Its spec declares the field in only some responses.
const piException = "WebException"

// isPI reports whether the spec is that of the PI Web API, or a part of it.
func (l *lowerer) isPI() bool {
	return strings.Contains(strings.ToLower(strings.ReplaceAll(l.client.Title, " ", "")), "piwebapi") ||
		slices.ContainsFunc(l.doc.Named, func(named spec.Named) bool { return named.Schema.Properties[piException] != nil })
}

// addPIConventions adds the PI Web API's behavior that its spec omits. The user's rules come first.
func (l *lowerer) addPIConventions() {
	c := l.client
	c.RequestedWith = true
	add := func(status, as string, paths ...string) {
		for _, path := range paths {
			c.Rules = append(c.Rules, model.Rule{Status: []string{status}, Field: strings.Split(path, "."), As: as})
		}
	}
	add("2XX", "status", piException+".StatusCode")
	if c.ErrorField == nil {
		c.ErrorField = []string{piException}
	} else {
		add("2XX", "failure", piException)
	}
	// PI reports an unreadable stream or value inside the item concerned. These paths avoid table
	// rows and extended properties, where a user's own field may be named Errors.
	add("2XX", "partial", "Errors", "Exception", "Events.**.Errors", "Items.**.Errors", "Items.**.Exception", "Items.**."+piException)
	add("207", "partial", "*.Content.Errors", "*.Content."+piException,
		"*.Content.Items.**.Errors", "*.Content.Items.**."+piException)
}
