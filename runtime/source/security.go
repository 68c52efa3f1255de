package source

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// lastOfEachID keeps the last scheme of each ID.
func lastOfEachID(schemes []auth.Scheme) []auth.Scheme {
	var kept []auth.Scheme
	for _, s := range schemes {
		kept = append(slices.DeleteFunc(kept, func(k auth.Scheme) bool { return k.String() == s.String() }), s)
	}
	return kept
}

// newSigner returns the signer for the credentials that the operation requires, or nil.
func (c *call) newSigner(options resilience.Call) *signin.Signer {
	conn, op := c.conn, c.op
	security := op.Security
	if security == nil {
		security = conn.api.Security
	}
	chosen := conn.alternative(security)
	request := signin.Call{Call: options, CallerHeader: c.options.header}
	// A successful health check confirms the credentials only if that operation itself requires
	// them. Health checks are often open to all, whatever the spec says of the whole API.
	request.Confirms = !op.HealthCheck || len(op.Security) > 0
	request.AcceptsHTML = slices.ContainsFunc(op.Responses, func(r Response) bool { return r.mayBeAnyFile() })
	return conn.auth.Signer(c.request.Context(), request, func(id string) bool {
		if id == signin.CSRFID && conn.api.isOData() && !slices.Contains(conn.api.Schemes, id) {
			return !isRead(op.Method)
		}
		return security == nil || slices.Contains(chosen, id) || len(security) > 0 && !slices.Contains(conn.api.Schemes, id)
	})
}

// alternative returns the largest alternative for which the client has all the credentials.
// If there is none, it returns the alternative for which the client has the most, because
// specs often write "and" where they mean "or".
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
