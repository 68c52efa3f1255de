package changes

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// credentialPrefix comes before a credential's ID in the place of its option, such as WithAPIKey.
const credentialPrefix = "security "

// compareSecurity compares the credentials that an operation requires. If the spec does not say,
// the client sends all that it has. Otherwise it sends only those of one alternative.
func (c *comparison) compareSecurity(p pair) {
	before, after := c.renameCredentials(alternatives(p.old)), alternatives(p.now)
	if p.old.has(naming.FactSecurity) == p.now.has(naming.FactSecurity) && slices.EqualFunc(before, after, slices.Equal) {
		c.compareFact(p, naming.FactAnonymous, breaksSilently.when(p.old.has(naming.FactAnonymous)))
		return
	}
	f := c.reportFact(p, naming.FactSecurity)
	const notSent = "the client no longer sends credentials that an older server may require"
	if !p.now.has(naming.FactSecurity) {
		lostOption := func(id string) bool {
			return c.old.byPlace[credentialPrefix+id] != nil && c.now.byPlace[credentialPrefix+id] == nil
		}
		f.breaks(breaksOlderServers.when(slices.ContainsFunc(slices.Concat(before...), lostOption)), notSent)
		return
	}
	// Each set of credentials that used to work must still be enough, and must still be sent in full.
	enough, sent := len(before) > 0 && !p.old.has(naming.FactAnonymous), p.old.has(naming.FactSecurity) || len(after) > 0
	for _, held := range before {
		enough = enough && slices.ContainsFunc(after, func(needed []string) bool { return len(missingFrom(held, needed)) == 0 })
		sent = sent && slices.ContainsFunc(after, func(needed []string) bool { return len(missingFrom(needed, held)) == 0 })
	}
	needsCredentials := len(after) > 0 && !p.now.has(naming.FactAnonymous)
	f.breaks(breaksSilently.when(needsCredentials && !enough), "callers may need other credentials")
	f.breaks(breaksOlderServers.when(!sent), notSent)
}

// alternatives returns the sets of credentials that a method accepts.
func alternatives(method *symbol) (sets [][]string) {
	for _, alternative := range method.list(naming.FactSecurity) {
		sets = append(sets, strings.Split(alternative, "+"))
	}
	return sets
}

// renameCredentials replaces the ID of each old credential with that of the new credential which has
// the same Go option. A renamed API key header is thus one change, and not one for each operation.
func (c *comparison) renameCredentials(sets [][]string) [][]string {
	for _, ids := range sets {
		for i, id := range ids {
			if old := c.old.byPlace[credentialPrefix+id]; old != nil && c.now.byID[old.Name] != nil {
				ids[i] = strings.TrimPrefix(c.now.byID[old.Name].Place, credentialPrefix)
			}
		}
	}
	return sets
}
