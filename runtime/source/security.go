package source

import (
	"net/http"
	"slices"

	"github.com/sturdy/sturdy/runtime/auth"
)

// latest keeps the last scheme of each ID.
func latest(schemes []auth.Scheme) []auth.Scheme {
	var kept []auth.Scheme
	for _, s := range schemes {
		kept = append(slices.DeleteFunc(kept, func(k auth.Scheme) bool { return k.String() == s.String() }), s)
	}
	return kept
}

// signIn adds the credentials that the operation asks for.
func (c *Conn) signIn(req *http.Request, op *Operation) {
	security := op.Security
	if security == nil {
		security = c.api.Security
	}
	chosen := c.alternative(security)
	for _, s := range c.schemes {
		if security == nil || slices.Contains(chosen, s.String()) || len(security) > 0 && !slices.Contains(c.api.Schemes, s.String()) {
			s.Apply(req)
		}
	}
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
