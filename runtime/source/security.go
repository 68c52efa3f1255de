package source

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// latest keeps the last scheme of each ID.
func latest(schemes []auth.Scheme) []auth.Scheme {
	var kept []auth.Scheme
	for _, s := range schemes {
		kept = append(slices.DeleteFunc(kept, func(k auth.Scheme) bool { return k.String() == s.String() }), s)
	}
	return kept
}

// newSigner returns what adds the credentials that the operation asks for, or nil.
func (k *call) newSigner(rules resilience.Call) *signin.Signer {
	c, op := k.conn, k.op
	security := op.Security
	if security == nil {
		security = c.api.Security
	}
	chosen := c.alternative(security)
	// Health checks are often open to all, whatever a description says of the whole API.
	proves := !op.HealthCheck || len(op.Security) > 0
	return c.signIn.Signer(k.request.Context(), signin.Call{Call: rules, Confirms: proves, AcceptsHTML: slices.ContainsFunc(op.Responses, func(r Response) bool { return r.mayBeAnyFile() }), CallerHeader: k.options.header}, func(id string) bool {
		return security == nil || slices.Contains(chosen, id) || len(security) > 0 && !slices.Contains(c.api.Schemes, id)
	})
}

// alternative returns the fullest alternative for which the client has all the
// credentials. Descriptions often write "or" as "and", so failing that it returns
// the one for which it has the most.
func (c *Conn) alternative(security Security) []string {
	var best []string
	bestScore := 0
	for _, ids := range security {
		score := 0
		for _, s := range c.schemes {
			if slices.Contains(ids, s.String()) {
				score++
			}
		}
		if score == len(ids) {
			score += len(c.schemes)
		}
		if score > bestScore {
			best, bestScore = ids, score
		}
	}
	return best
}
