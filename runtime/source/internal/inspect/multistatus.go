package inspect

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// deepestBatch limits the nesting of batches, since each level is decoded again.
const deepestBatch = 4

// AllPartsSucceeded reports whether the body of a 207 gives every part a 2xx status. Some
// batch endpoints, such as that of the PI Web API, respond with 207 whatever happened.
func AllPartsSucceeded(body wire.Value) bool { return partsSucceeded(body, 1) }

func partsSucceeded(body wire.Value, depth int) bool {
	parts := partsOf(body)
	return len(parts) > 0 && depth <= deepestBatch && !slices.ContainsFunc(parts, func(part wire.Value) bool {
		fields, _ := part.AsObject() // anything else has no status
		status := statusOfPart(fields)
		if status != http.StatusMultiStatus {
			return status/100 != 2
		}
		return !partsSucceeded(FieldNamed(fields, "content", "body"), depth+1)
	})
}

// partsOf returns the items of a list, those of all lists in an object, or failing
// that the object's values.
func partsOf(body wire.Value) []wire.Value {
	if items, err := body.AsArray(); err == nil {
		return items
	}
	fields, _ := body.AsObject()
	var parts []wire.Value
	for _, value := range fields {
		items, _ := value.AsArray()
		parts = append(parts, items...)
	}
	if parts == nil {
		return slices.Collect(maps.Values(fields))
	}
	return parts
}

// statusOfPart reads 200, "200" or "HTTP/1.1 200 OK". It returns zero if there is no status.
func statusOfPart(fields map[string]wire.Value) int {
	text, _ := FieldNamed(fields, "statusCode", "status_code", "httpStatus", "status", "substatus", "code").AsString()
	for word := range strings.FieldsSeq(text) {
		if status, err := strconv.Atoi(word); err == nil {
			return status
		}
	}
	return 0
}
