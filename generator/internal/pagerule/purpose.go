package pagerule

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// purpose is what an operation does to the source. Paging a write would repeat it.
type purpose int

const (
	unclear purpose = iota
	reads
	writes
)

var (
	word       = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	readVerbs  = strings.Fields("list search query find filter get fetch retrieve read scan describe lookup browse enumerate return show view")
	writeVerbs = strings.Fields(`create add insert update upsert edit modify patch put set save delete remove purge clear send submit import upload
		start stop cancel apply assign move copy merge replace register generate publish receive consume acknowledge ack dequeue pop claim mark`)
)

func words(text string) []string {
	found := word.FindAllString(text, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

// lastSegment returns the last part of the operation's path that is no placeholder.
func (o *Operation) lastSegment() string {
	_, path, _ := strings.Cut(o.op.Key, " ")
	for _, segment := range slices.Backward(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("/:#=", r) })) {
		if !strings.HasPrefix(segment, "{") {
			segment, _, _ = strings.Cut(strings.TrimSuffix(segment, ".json"), "{")
			return segment
		}
	}
	return ""
}

func (o *Operation) purpose() purpose {
	switch {
	case o.op.Method == http.MethodGet || o.op.Method == "QUERY":
		return reads
	case o.op.Method != http.MethodPost:
		return writes
	}
	id, segment := words(o.op.ID), words(o.lastSegment())
	summary := words(o.op.Doc[:min(len(o.op.Doc), 20)])
	if len(summary) > 0 {
		// "Creates" and "Searches" are verbs too.
		summary = []string{summary[0], strings.TrimSuffix(summary[0], "s"), strings.TrimSuffix(summary[0], "es")}
	}
	// A summary that opens with a write is the surest sign, though one submits a query too. Some
	// frameworks end the ID of every POST with "create", so a path's verb counts before the ID.
	endsInVerb := len(segment) == 1 && segment[0] != "list" && purposeOf(segment) != unclear
	if purposeOf(summary) == writes && (!endsInVerb || !slices.Contains(summary, "submit")) {
		return writes
	}
	if endsInVerb && purposeOf(id[:min(len(id), 1)]) != writes {
		return purposeOf(segment)
	}
	// In addToList and list_create, "list" is a noun.
	if len(id) > 1 && purposeOf(id[len(id)-1:]) == writes && purposeOf(summary) != reads {
		return writes
	}
	for _, text := range [][]string{id, summary, segment} {
		if use := purposeOf(text); use != unclear {
			return use
		}
	}
	return unclear
}

// purposeOf goes by the first verb.
func purposeOf(words []string) purpose {
	for _, w := range words {
		switch {
		case slices.Contains(readVerbs, w):
			return reads
		case slices.Contains(writeVerbs, w):
			return writes
		}
	}
	return unclear
}
