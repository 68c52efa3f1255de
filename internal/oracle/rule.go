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

// A rule explains a kind of finding that is not a bug in the client. It looks only at the schema and
// the value, never at which spec they come from.
type rule struct {
	cause  cause
	text   string
	covers func(finding) bool
}

type cause string

const (
	bySpec      cause = "spec"
	byValidator cause = "validator"
	byDesign    cause = "by design"
	notChecked  cause = "not checked"
)

var rules = []*rule{
	{notChecked, "no value was found that the validator accepts", failsWith(errNoValue)},
	{notChecked, "a response as a form or as events, which the oracle cannot write", failsWith(errCannotWrite)},
	{notChecked, "a spec that the loader cannot read", failsWith(errUnreadable)},

	{bySpec, "a file that the loader reads only without its unusual or broken $refs and patterns", failsWith(errNeedsRepair)},
	{bySpec, "a oneOf whose branches overlap so that no value was valid; checked as anyOf", failsWith(errOverlap)},
	{bySpec, "an example in an OData envelope that its schema lacks; compared without it", failsWith(errEnveloped)},
	{bySpec, "a parameter without a name", func(f finding) bool { return f.parameter != nil && f.parameter.Name == "" }},
	{bySpec, "content under a key that is no media type", func(f finding) bool {
		return (errors.Is(f.err, errUndeclaredMedia) || errors.Is(f.err, errNotAccepted)) &&
			!slices.ContainsFunc(sortedKeys(f.content), isMediaType)
	}},
	{bySpec, "two placeholders in one path segment, which cannot be told apart", func(f finding) bool {
		return f.isAboutParameter() && f.parameter.In == "path" &&
			slices.ContainsFunc(strings.Split(f.check.Path, "/"), func(segment string) bool {
				return !strings.Contains(segment, "?") && strings.Count(segment, "{") > 1 &&
					strings.Contains(segment, "{"+f.parameter.Name+"}") && !odataKeyEnd.MatchString(segment)
			})
	}},
	{bySpec, "a namespace declaration that is declared as a field", mismatchIs(lost, func(f finding, m *mismatch) bool {
		return isXML(f.media) && strings.Contains(m.path, ".xmlns")
	})},
	{bySpec, "a string as the example of a schema that has properties but no type", func(f finding) bool {
		all := flatten([]*schema{cmp.Or(f.schema, &schema{})}, nil)
		return f.stage == stageDecode && isText(f.value) && !slices.ContainsFunc(all, isTyped) && slices.ContainsFunc(all, hasProperties)
	}},

	{byValidator, "it has no decoder for the body's media type", func(f finding) bool {
		e, ok := errors.AsType[*openapi3filter.ParseError](f.err)
		return ok && e.Kind == openapi3filter.KindUnsupportedFormat
	}},
	{byValidator, "it reads a form only as typed scalars and lists that one object declares", func(f finding) bool {
		return f.dependsOnValidator() && f.parameter == nil && isForm(f.media) && !isFlatForm(f.schema, f.value)
	}},
	{byValidator, "it cannot read a parameter that has no type, is a union, or nests", func(f finding) bool {
		return f.isAboutParameter() && f.parameter.Schema != nil && !isFlat(f.schema, f.value, 1)
	}},
	{byValidator, "it splits a list after decoding it, so an item cannot hold an escaped comma", func(f finding) bool {
		list, _ := f.value.([]any)
		return f.isAboutParameter() && slices.ContainsFunc(list, func(v any) bool {
			return isText(v) && strings.Contains(v.(string), ",")
		})
	}},
	{byValidator, "it does not percent-decode a cookie of style form", func(f finding) bool {
		m, ok := errors.AsType[*mismatch](f.err)
		if !ok || !f.isAboutParameter() || f.parameter.In != "cookie" {
			return false
		}
		got, _ := m.got.(string)
		return unescaped(got) == m.want
	}},

	{byDesign, "headers that follow from the request, such as Accept-Encoding, are no parameters", func(f finding) bool {
		return errors.Is(f.err, errNoField) && f.isHeader("accept-encoding", "content-length", "host", "transfer-encoding")
	}},
	{byDesign, "a date-time in a date header of HTTP is sent as an HTTP date", func(f finding) bool {
		return f.isAboutParameter() && f.isHeader("if-modified-since", "if-unmodified-since", "if-range", "date") &&
			f.schema.Format == "date-time"
	}},
	{byDesign, "allowReserved lets %XX pass, as RFC 6570 does", mismatchIs(changed, func(f finding, m *mismatch) bool {
		text, _ := m.want.(string)
		return f.isAboutParameter() && f.parameter.AllowReserved && percentEscape.MatchString(text)
	})},
	{byDesign, "a success that holds the source's error field is an error; checked again without it", failsWith(source.ErrReported)},
	{byDesign, "a request fills in a const that is left unset", mismatchIs(added, func(f finding, m *mismatch) bool {
		return f.stage == stageCompare && slices.ContainsFunc(m.schemas, func(s *schema) bool {
			return s.Const != nil && bytes.Equal(encode(s.Const), encode(m.got))
		})
	})},
	{byDesign, "readOnly counts beside a $ref, where OpenAPI 3.0 ignores it", mismatchIs(lost, func(f finding, m *mismatch) bool {
		return f.stage == stageCompare && f.check.doc.readOnlyRefs[m.path[strings.LastIndex(m.path, ".")+1:]]
	})},
	{byDesign, "a long number that may be a string is written as one", mismatchIs(changed, func(_ finding, m *mismatch) bool {
		digits, ok := m.got.(string)
		return ok && sameScalar(m.want, json.Number(digits)) &&
			slices.ContainsFunc(m.schemas, func(s *schema) bool { return s.Type.Includes("string") })
	})},
	{byDesign, "a value that is valid under several branches is read as one, and keeps the others' fields in Extra",
		mismatchIs(extra, func(_ finding, m *mismatch) bool {
			return slices.ContainsFunc(m.schemas, func(s *schema) bool {
				branches := resolved(slices.Concat(s.OneOf, s.AnyOf)...)
				return len(slices.DeleteFunc(branches, func(b *schema) bool { return !slices.Contains(m.schemas, b) })) > 1
			})
		})},
	{byDesign, "null in an optional field that is not nullable reads as absent", mismatchIs(lost, func(f finding, m *mismatch) bool {
		return f.stage == stageReencode && m.want == nil && !slices.ContainsFunc(m.schemas, func(s *schema) bool {
			return s.PermitsNull() || isUnion(s)
		})
	})},
	{byDesign, "XML that no schema declares is kept as text", mismatchIs(changed, func(f finding, m *mismatch) bool {
		return f.stage == stageReencode && isXML(f.media) && m.schemas == nil
	})},
	{byDesign, "Unknown is the variant for a branch that allows any value", mismatchIs(unknown, func(_ finding, m *mismatch) bool {
		return !slices.ContainsFunc(m.schemas, func(s *schema) bool {
			return isTyped(s) || hasProperties(s) || s.Items != nil || s.Enum != nil
		})
	})},
}

// odataKeyEnd matches the end of an OData key, in which names and quotes separate the values.
var odataKeyEnd = regexp.MustCompile(`\}'?\)$`)

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

func failsWith(target error) func(finding) bool {
	return func(f finding) bool { return errors.Is(f.err, target) }
}

func mismatchIs(what string, covers func(finding, *mismatch) bool) func(finding) bool {
	return func(f finding) bool {
		m, ok := errors.AsType[*mismatch](f.err)
		return ok && m.what == what && covers(f, m)
	}
}

// dependsOnValidator reports whether the finding depends on how the validator reads a request.
func (f finding) dependsOnValidator() bool {
	return f.stage == stageValidate || f.stage == stageCompare
}

func (f finding) isAboutParameter() bool { return f.dependsOnValidator() && f.parameter != nil }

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
