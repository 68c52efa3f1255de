package corpus

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An Example is a JSON response that a spec gives as an example.
type Example struct {
	// Operation is the method and the path, as in "GET /tags/{id}".
	Operation string
	Status    int
	Media     string
	Body      string
}

// Examples returns the examples of the spec's responses and of their top-level schemas. It shares
// no code with the generator.
func (s Spec) Examples() (all []Example, err error) {
	root, err := s.read()
	raw := rawSpec{root}
	for path, item := range raw.object(root["paths"]) {
		for _, method := range methods {
			responses := raw.object(raw.object(raw.object(item)[method])["responses"])
			for key, response := range responses {
				status := statusFor(key, responses)
				for media, value := range raw.responseExamples(raw.object(response)) {
					if body := exampleBody(value); status >= 200 && status/100 != 3 && status != 204 && method != "head" && strings.HasSuffix(media, "json") && body != "" {
						all = append(all, Example{strings.ToUpper(method) + " " + path, status, media, body})
					}
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b Example) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return slices.Compact(all), err
}

// statusFor returns a status that a key of responses stands for, or 0.
func statusFor(key string, responses map[string]any) int {
	if key == "default" {
		if key = "200"; slices.ContainsFunc(slices.Collect(maps.Keys(responses)), func(k string) bool { return strings.HasPrefix(k, "2") }) {
			key = "418"
		}
	}
	status, _ := strconv.Atoi(strings.Replace(strings.ToUpper(key), "XX", "00", 1))
	return status
}

// responseExamples yields each example with its media type, without any parameters.
func (s rawSpec) responseExamples(response map[string]any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		add := func(media string, value any) {
			media, _, _ = strings.Cut(media, ";")
			_ = value == nil || yield(strings.TrimSpace(media), value) // no caller stops early
		}
		for media, value := range s.object(response["examples"]) { // Swagger 2.0
			add(media, value)
		}
		add("application/json", s.object(response["schema"])["example"])
		for media, content := range s.object(response["content"]) {
			add(media, s.object(content)["example"])
			add(media, s.object(s.object(content)["schema"])["example"])
			for _, named := range s.object(s.object(content)["examples"]) {
				add(media, s.object(named)["value"])
			}
		}
	}
}

// exampleBody takes a string that holds a JSON object or array for that JSON, as many specs mean it.
func exampleBody(value any) string {
	if text, _ := value.(string); strings.ContainsAny(text[:min(len(text), 4)], "{[") {
		if !json.Valid([]byte(text)) {
			return "" // no server would send it
		}
		return text
	}
	data, _ := json.Marshal(value) // nothing for a YAML mapping with keys that are not strings
	return string(data)
}
