//go:build corpus

package evolution

import (
	"regexp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/changes"
)

// explanation says why our report does not share some breaking findings of oasdiff.
type explanation struct {
	// checks is a regular expression for the IDs of oasdiff's checks.
	checks string
	// text, if set, is a regular expression that the finding's message must match.
	text string
	// listed, if set, is a regular expression for a change that our report must still have for the
	// operation, as in "added field Tag.Unit: *string".
	listed string
	reason string
}

func (e explanation) covers(f oasdiffFinding, ours []changes.Change) bool {
	matches := func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	isListed := func(c changes.Change) bool {
		return matches(e.listed, c.Action+" "+string(c.Kind)+" "+c.Symbol+": "+c.Detail)
	}
	return matches("^("+e.checks+")$", f.ID) && matches(e.text, f.Text) && (e.listed == "" || slices.ContainsFunc(ours, isListed))
}

// commonExplanations apply to both questions.
var commonExplanations = []explanation{
	{
		checks: `.*-((exclusive-)?(min|max)(-length|-items)?-(set|unset|increased|decreased)|pattern-(added|changed|removed))`,
		reason: "The client does not validate values, so these keywords are not a part of it.",
	},
	{
		checks: `response-(property|mediatype)-(enum-value-added|became-not-enum)`,
		reason: "The client keeps an enum value that it does not know.",
	},
	{
		checks: `new-request-path-parameter|request-parameter-(removed|became-required)`, text: "path`? request parameter",
		reason: "The client sends a value for each placeholder in the path, whether and however the spec declares it.",
	},
	{
		checks: `required-response-header-removed|response-header-became-optional`,
		reason: "The client reads every response header as optional.",
	},
}

// oldClientExplanations are for what oasdiff says breaks the old client on the new server.
var oldClientExplanations = []explanation{
	{
		checks: `response-property-became-(optional|nullable)`, listed: `^changed field .*(no longer required|now nullable)`,
		reason: "The field is a list or a map. It keeps its Go type, and the regenerated client reads the missing value as nil.",
	},
}

// newClientExplanations are for what oasdiff says breaks the new client on the old server.
var newClientExplanations = []explanation{
	{
		checks: `api-(path-)?removed-without-deprecation`, listed: `^added method`,
		reason: "No existing code calls a new operation.",
	},
	{
		checks: `request-(parameter|property)-removed`, listed: `^added field`,
		reason: "Servers ignore a parameter or a field that they do not know.",
	},
	{
		checks: `request-(parameter|property)-enum-value-removed`, listed: `^added const`,
		reason: "No existing code sends a new enum value.",
	},
	{
		checks: `request-(parameter|property)-became-enum`, listed: `^changed field .* to \*?string`,
		reason: "Existing code sends the values of the old enum.",
	},
	{
		checks: `request-property-became-not-nullable`, listed: `^changed field .* to (\*|wire\.Nullable)`,
		reason: "Null is sent only if the caller asks for it.",
	},
	{
		checks: `request-property-type-changed`, listed: `float64]? to \S*int\d+]?$`,
		reason: "A server that takes any number also takes an integer.",
	},
	{
		checks: `request-optional-property-became-read-only`, listed: `no longer read-only`,
		reason: "The field is sent only if the caller sets it.",
	},
	{
		checks: `request-parameter-became-required`, listed: `no longer required`,
		reason: "The parameter keeps its Go type, and existing code had to set it.",
	},
	{
		checks: `api-security-anonymous-access-removed`, listed: `security from .* to none`,
		reason: "If the spec does not say which credentials an operation needs, the client sends all that it has.",
	},
	{
		checks: `response-success-status-removed`, listed: `success statuses from`,
		reason: "The client still declares every status that the older server sends.",
	},
	{
		checks: `response-property-became-nullable`, listed: `^changed field .*from wire\.Nullable`,
		reason: "The client reads null in an optional field as unset.",
	},
	{
		checks: `response-property-type-changed`,
		listed: `from (\*|wire\.Nullable\[)?((u?int\d+|float64|bool|time\.Time)]? to \S*string|u?int\d+]? to \S*float64)]?$`,
		reason: "The client reads any scalar into a string, and an integer into a float64.",
	},
	{
		checks: `response-required-property-removed`, listed: `^changed type .*keys from`,
		reason: "The old spec already required the name, although it had no property for it. oasdiff ignores such a name.",
	},
}
