package oracle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/sturdy/sturdy/runtime/source"
)

// rule accounts for a kind of finding that is no fault of the client's. It looks at
// the form of the description and of the value, and never at which file that is.
type rule struct {
	cause  cause
	text   string
	covers func(finding) bool
}

type cause string

const (
	byDescription cause = "description"
	byValidator   cause = "validator"
	byDesign      cause = "by design"
	notChecked    cause = "not checked"
)

var rules = []*rule{
	{notChecked, "no value was found that the validator accepts", failsWith(errNoValue)},
	{notChecked, "an answer as a form or as events, which the oracle cannot write", failsWith(errNotWritten)},
	{notChecked, "a description that the loader cannot read", failsWith(errUnread)},

	{byDescription, "a file that the loader reads only without its unusual or broken $refs and patterns", failsWith(errRefused)},
	{byDescription, "a oneOf whose branches overlap so that no value was valid; checked as anyOf", failsWith(errOverlap)},
	{byDescription, "an example in an OData envelope that its schema lacks; compared without it", failsWith(errEnveloped)},
	{byDescription, "a parameter without a name", func(f finding) bool { return f.parameter != nil && f.parameter.Name == "" }},
	{byDescription, "content under a key that is no media type", func(f finding) bool {
		return (errors.Is(f.err, errUndeclaredMedia) || errors.Is(f.err, errNotAskedFor)) && !slices.ContainsFunc(sortedKeys(f.content), isMediaType)
	}},
	{byDescription, "two placeholders in one path segment, which cannot be told apart", func(f finding) bool {
		return f.readsParameter() && f.parameter.In == "path" && slices.ContainsFunc(strings.Split(f.trial.Path, "/"), func(segment string) bool {
			return !strings.Contains(segment, "?") && strings.Count(segment, "{") > 1 && strings.Contains(segment, "{"+f.parameter.Name+"}") && !keys.MatchString(segment)
		})
	}},
	{byDescription, "a namespace declaration that is described as a member", amiss(lost, func(f finding, m *mismatch) bool {
		return isXML(f.media) && strings.Contains(m.path, ".xmlns")
	})},
	{byDescription, "a string as the example of a schema that has properties but no type", func(f finding) bool {
		all := flatten([]*schema{cmp.Or(f.schema, &schema{})}, nil)
		return f.stage == stageDecode && isText(f.value) && !slices.ContainsFunc(all, isTyped) && slices.ContainsFunc(all, hasProperties)
	}},

	{byValidator, "it has no decoder for the body's media type", func(f finding) bool {
		e, ok := errors.AsType[*openapi3filter.ParseError](f.err)
		return ok && e.Kind == openapi3filter.KindUnsupportedFormat
	}},
	{byValidator, "it reads a form only as typed scalars and lists that one object declares", func(f finding) bool {
		return f.isRead() && f.parameter == nil && isForm(f.media) && !isFlatForm(f.schema, f.value)
	}},
	{byValidator, "it cannot read a parameter that has no type, is a union, or nests", func(f finding) bool {
		return f.readsParameter() && f.parameter.Schema != nil && !isFlat(f.schema, f.value, 1)
	}},
	{byValidator, "it splits a list after decoding it, so an item cannot hold an escaped comma", func(f finding) bool {
		list, _ := f.value.([]any)
		return f.readsParameter() && slices.ContainsFunc(list, func(v any) bool { return isText(v) && strings.Contains(v.(string), ",") })
	}},
	{byValidator, "it does not percent-decode a cookie of style form", func(f finding) bool {
		m, ok := errors.AsType[*mismatch](f.err)
		if !ok || !f.readsParameter() || f.parameter.In != "cookie" {
			return false
		}
		got, _ := m.got.(string)
		return unescaped(got) == m.want
	}},

	{byDesign, "headers that follow from the request, such as Accept-Encoding, are no parameters", func(f finding) bool {
		return errors.Is(f.err, errNoField) && f.isHeader("accept-encoding", "content-length", "host", "transfer-encoding")
	}},
	{byDesign, "a date-time in a date header of HTTP is sent as an HTTP date", func(f finding) bool {
		return f.readsParameter() && f.isHeader("if-modified-since", "if-unmodified-since", "if-range", "date") && f.schema.Format == "date-time"
	}},
	{byDesign, "allowReserved lets %XX pass, as RFC 6570 does", amiss(changed, func(f finding, m *mismatch) bool {
		text, _ := m.want.(string)
		return f.readsParameter() && f.parameter.AllowReserved && triplet.MatchString(text)
	})},
	{byDesign, "a success that holds the source's error member is an error; checked again without it", failsWith(source.ErrReported)},
	{byDesign, "a request fills in a const that is left unset", amiss(added, func(f finding, m *mismatch) bool {
		return f.stage == stageArrive && slices.ContainsFunc(m.schemas, func(s *schema) bool { return s.Const != nil && bytes.Equal(encode(s.Const), encode(m.got)) })
	})},
	{byDesign, "readOnly counts beside a $ref, where OpenAPI 3.0 ignores it", amiss(lost, func(f finding, m *mismatch) bool {
		return f.stage == stageArrive && f.trial.doc.readOnlyRefs[m.path[strings.LastIndex(m.path, ".")+1:]]
	})},
	{byDesign, "a long number that may be a string is written as one", amiss(changed, func(_ finding, m *mismatch) bool {
		digits, ok := m.got.(string)
		return ok && sameScalar(m.want, json.Number(digits)) && slices.ContainsFunc(m.schemas, func(s *schema) bool { return s.Type.Includes("string") })
	})},
	{byDesign, "a value that is valid under several branches is read as one, and keeps the others' members in Extra", amiss(extra, func(_ finding, m *mismatch) bool {
		return slices.ContainsFunc(m.schemas, func(s *schema) bool {
			branches := resolved(slices.Concat(s.OneOf, s.AnyOf)...)
			return len(slices.DeleteFunc(branches, func(b *schema) bool { return !slices.Contains(m.schemas, b) })) > 1
		})
	})},
	{byDesign, "null in an optional member that is not nullable reads as absent", amiss(lost, func(f finding, m *mismatch) bool {
		return f.stage == stageReturn && m.want == nil && !slices.ContainsFunc(m.schemas, func(s *schema) bool { return s.PermitsNull() || isUnion(s) })
	})},
	{byDesign, "XML that no schema declares is kept as text", amiss(changed, func(f finding, m *mismatch) bool {
		return f.stage == stageReturn && isXML(f.media) && m.schemas == nil
	})},
	{byDesign, "Unknown is the variant for a branch that allows any value", amiss(unknown, func(_ finding, m *mismatch) bool {
		return !slices.ContainsFunc(m.schemas, func(s *schema) bool { return isTyped(s) || hasProperties(s) || s.Items != nil || s.Enum != nil })
	})},
}

// keys matches the end of an OData key, whose names and quotes keep its values apart.
var keys = regexp.MustCompile(`\}'?\)$`)

var triplet = regexp.MustCompile(`%[[:xdigit:]]{2}`)

func failsWith(target error) func(finding) bool {
	return func(f finding) bool { return errors.Is(f.err, target) }
}

func amiss(what string, covers func(finding, *mismatch) bool) func(finding) bool {
	return func(f finding) bool {
		m, ok := errors.AsType[*mismatch](f.err)
		return ok && m.what == what && covers(f, m)
	}
}

// isRead reports whether the finding rests on the validator's reading of a request.
func (f finding) isRead() bool { return f.stage == stageValidate || f.stage == stageArrive }

func (f finding) readsParameter() bool { return f.isRead() && f.parameter != nil }

func (f finding) isHeader(names ...string) bool {
	return f.parameter != nil && f.parameter.In == "header" && slices.Contains(names, strings.ToLower(f.parameter.Name))
}

func isMediaType(key string) bool { return strings.Contains(key, "/") }

func isForm(media string) bool {
	return strings.HasPrefix(media, "multipart/") || strings.Contains(media, "x-www-form-urlencoded")
}

func isTyped(s *schema) bool { return !s.Type.IsEmpty() }

func isUnion(s *schema) bool { return len(s.OneOf)+len(s.AnyOf) > 0 }

func hasProperties(s *schema) bool { return len(s.Properties) > 0 }

func isFlatForm(s *schema, value any) bool {
	object, _ := value.(map[string]any)
	return s.Type.Is("object") && !slices.ContainsFunc(sortedKeys(object), func(name string) bool {
		_, nested := object[name].(map[string]any)
		return nested || !isFlat(firstOf(s.Properties[name]), object[name], 1)
	})
}

// isFlat reports whether a value nests no deeper than given, and its schema states
// one type for each part of it.
func isFlat(s *schema, value any, depth int) bool {
	all := flatten([]*schema{s}, nil)
	if !slices.ContainsFunc(all, isTyped) || slices.ContainsFunc(all, isUnion) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return depth > 0 && !slices.ContainsFunc(value, func(v any) bool { return !isFlat(firstOf(s.Items), v, depth-1) })
	case map[string]any:
		return depth > 0 && !slices.ContainsFunc(sortedKeys(value), func(name string) bool {
			return !isFlat(firstOf(s.Properties[name], s.AdditionalProperties.Schema), value[name], depth-1)
		})
	}
	return true
}
