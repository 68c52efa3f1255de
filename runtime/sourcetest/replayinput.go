package sourcetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/internal/redact"
)

// An input is a query parameter, or one value of a body. Comparing lists of inputs that are sorted by
// name ignores the order of parameters and fields, and how they are escaped and indented.
type input struct {
	name, value string
	// isSecret is set if the name is that of a credential, which a test cannot be expected to know.
	isSecret bool
	// isRedacted is set if the whole value is a placeholder.
	isRedacted bool
}

func newInput(name, field, value string) input {
	return input{name, value, redact.IsSecretName(field), redact.IsPlaceholder(value)}
}

func sortInputs(inputs []input) []input {
	slices.SortStableFunc(inputs, func(a, b input) int { return strings.Compare(a.name, b.name) })
	return inputs
}

// queryInputs does not use url.ParseQuery, which drops a parameter that has a semicolon.
func queryInputs(query string) (inputs []input) {
	unescape := func(text string) string {
		plain, _ := url.QueryUnescape(text)
		return cmp.Or(plain, text)
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		// Scripts add the parameter "_" with the time, to get past caches.
		if name, value, _ := strings.Cut(pair, "="); name != "_" {
			inputs = append(inputs, newInput(unescape(name), unescape(name), unescape(value)))
		}
	}
	return sortInputs(inputs)
}

func bodyInputs(header http.Header, body []byte) []input {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(body))
	switch decoder.UseNumber(); {
	case len(body) == 0:
		return nil
	case json.Valid(body) && decoder.Decode(&document) == nil:
		return sortInputs(appendJSONInputs(nil, "$", "", document))
	case mediatype.Base(header.Get("Content-Type")) == "application/x-www-form-urlencoded":
		return queryInputs(string(body))
	}
	return []input{{name: "its text", value: string(body)}}
}

// appendJSONInputs takes the path of a value, and the name of the field that holds it.
func appendJSONInputs(inputs []input, path, field string, value any) []input {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			inputs = appendJSONInputs(inputs, path+"."+name, name, value[name])
		}
		return inputs
	case []any:
		for i, item := range value {
			inputs = appendJSONInputs(inputs, path+"["+strconv.Itoa(i)+"]", field, item)
		}
		return inputs
	case string:
		return append(inputs, newInput(path, field, value))
	}
	literal, _ := json.Marshal(value) // it was decoded from JSON
	return append(inputs, newInput(path, field, string(literal)))
}

// compareInputs returns the name of an input that keeps a request from matching a recorded one, or else
// a cost that grows with each secret that they do not share. The test's client has other credentials
// than the recorded one had, or none.
func compareInputs(recorded, requested []input) (cost int, differing string) {
	const otherValue, absent = 1, 2
	for len(recorded) > 0 || len(requested) > 0 {
		switch {
		case len(requested) == 0 || len(recorded) > 0 && recorded[0].name < requested[0].name:
			if !recorded[0].isSecret && !recorded[0].isRedacted {
				return 0, cmp.Or(recorded[0].name, "=")
			}
			cost, recorded = cost+absent, recorded[1:]
		case len(recorded) == 0 || requested[0].name < recorded[0].name:
			// A placeholder in a request came from a replayed response, so it is a cursor or an ID.
			if !requested[0].isSecret || requested[0].isRedacted {
				return 0, cmp.Or(requested[0].name, "=")
			}
			cost, requested = cost+absent, requested[1:]
		default:
			if a, b := recorded[0], requested[0]; a.value != b.value {
				if cost += otherValue; !differOnlyInSecrets(a.value, b.value) && (!b.isSecret || b.isRedacted) {
					return 0, cmp.Or(a.name, "=")
				}
			}
			recorded, requested = recorded[1:], requested[1:]
		}
	}
	return cost, ""
}
