package redact

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	// maxNesting bounds the memory for open arrays and objects. No client decodes deeper JSON.
	maxNesting = 10_000
	// maxEmbedding bounds how often JSON is looked for in a string that is itself in JSON.
	maxEmbedding = 3
	// jsonSpace is what may come between two values. A JSON text sequence starts each with U+001E.
	jsonSpace = " \t\r\n\x1e"
)

// Document scrubs a body. JSON, or a sequence of JSON values, is recognized whatever its media type,
// and may be cut off. Only the values that are hidden change. Anything else is scrubbed as [Scrubber.Text].
func (s *Scrubber) Document(text string) string {
	content := strings.TrimPrefix(text, "\ufeff")
	if scrubbed, ok := s.scrubJSON(content, 0); ok {
		return text[:len(text)-len(content)] + scrubbed
	}
	return s.Text(text)
}

// scrubString scrubs a string, which may hold JSON in turn.
func (s *Scrubber) scrubString(text string, embedding int) string {
	if embedding < maxEmbedding && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && !s.knows(text) {
		if scrubbed, ok := s.scrubJSON(text, embedding+1); ok {
			return scrubbed
		}
	}
	return s.Text(text)
}

// A jsonScope is an array or object that is open.
type jsonScope struct {
	// field is the name of the current field. The items of an array have the name of the array.
	field         string
	fieldIsSecret bool
	// insideSecret is set within an object such as "credentials": {...}.
	insideSecret bool
	// hasSecretLabel is set after a field such as "name": "password".
	hasSecretLabel bool
}

// scrubJSON returns false if text has anything that is not a token of JSON. It does not check the
// grammar, so that it also takes a part of a document, and a server's slightly broken JSON.
func (s *Scrubber) scrubJSON(text string, embedding int) (scrubbed string, ok bool) {
	e, scopes := editor{text: text}, []jsonScope{{}}
	for i, end := 0, 0; i < len(text); i = end {
		scope := &scopes[len(scopes)-1]
		switch end = i + 1; text[i] {
		case ' ', '\t', '\r', '\n', '\x1e', ',', ':':
		case '[':
			scopes = append(scopes, *scope)
		case '{':
			scopes = append(scopes, jsonScope{insideSecret: scope.insideSecret || scope.fieldIsSecret})
		case ']', '}':
			scopes = scopes[:max(len(scopes)-1, 1)]
		case '"':
			if end, ok = s.scrubJSONString(&e, i, scope, embedding); !ok {
				return "", false
			}
		default:
			for end < len(text) && strings.IndexByte(jsonSpace+`,:[]{}"`, text[end]) < 0 {
				end++
			}
			switch literal := text[i:end]; {
			case literal == "true", literal == "false", literal == "null", literal == "NaN", literal == "Infinity", literal == "-Infinity":
			case strings.Trim(literal, "0123456789.+-eE") != "":
				return "", false
			case s.isSecretNumber(literal, scope):
				e.replace(i, end, "0")
			}
		}
		if len(scopes) > maxNesting {
			return "", false
		}
	}
	return e.result(), true
}

func (s *Scrubber) isSecretNumber(literal string, scope *jsonScope) bool {
	const shortestPIN = 4
	isCount := strings.HasSuffix(scope.field, "s")
	return scope.fieldIsSecret && !isCount && !slices.Contains(s.Cursors, scope.field) || len(literal) >= shortestPIN && s.knows(literal)
}

// scrubJSONString scrubs the name or value whose opening quote is at start, and returns its end.
func (s *Scrubber) scrubJSONString(e *editor, start int, scope *jsonScope, embedding int) (end int, ok bool) {
	text := e.text
	for end = start + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) { // the text was cut off in this string
		e.replace(start+1, len(text), s.scrubJSONValue(text[start+1:], scope, embedding))
		return len(text), true
	}
	value := text[start+1 : end]
	if end++; strings.Contains(value, `\`) {
		var decoded string
		if json.Unmarshal([]byte(text[start:end]), &decoded) != nil {
			return 0, false
		}
		value = decoded
	}
	var scrubbed string
	if strings.HasPrefix(strings.TrimLeft(text[end:], jsonSpace), ":") {
		scope.field, scope.fieldIsSecret = value, IsSecretName(value) || scope.hasSecretLabel && isLabeled(value)
		scrubbed = hideTokens(s.hideKnown(value, false))
	} else {
		scrubbed = s.scrubJSONValue(value, scope, embedding)
	}
	if scrubbed != value {
		e.replace(start, end, quote(scrubbed))
	}
	return end, true
}

func (s *Scrubber) scrubJSONValue(value string, scope *jsonScope, embedding int) string {
	if isLabel(scope.field) && len(value) <= longestName && IsSecretName(value) {
		scope.hasSecretLabel = true
	}
	// A field named "key" is most often an ID, but a list of API keys has it too.
	const shortestKey = 32
	isKey := len(value) >= shortestKey && strings.EqualFold(scope.field, "key") && !strings.ContainsAny(value, " /.:")
	switch {
	case scope.fieldIsSecret, isKey:
		value = s.hideField(scope.field, value)
	case scope.insideSecret && !isTime(value) && !isNumber(value) && !endsWithAny(plainName(scope.field), []string{"type", "kind"}):
		return Placeholder(value) // the type is kept, because it may choose the variant of a union
	}
	return s.scrubString(value, embedding)
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}
