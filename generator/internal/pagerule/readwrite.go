package pagerule

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// effect is whether an operation reads or writes. Paging a write would repeat the write.
type effect int

const (
	unknownEffect effect = iota
	reads
	writes
)

var (
	word      = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	readVerbs = strings.Fields(`list search query find filter get fetch retrieve read scan describe lookup
		browse enumerate return show view`)
	writeVerbs = strings.Fields(`create add insert update upsert edit modify patch put set save delete remove purge clear send
		submit import upload start stop cancel apply assign move copy merge replace register generate publish
		receive consume acknowledge ack dequeue pop claim mark`)
)

func words(text string) []string {
	found := word.FindAllString(text, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

// lastSegment returns the last part of the operation's path that is not a placeholder.
func (o *operation) lastSegment() string {
	_, path, _ := strings.Cut(o.Key, " ")
	for _, segment := range slices.Backward(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("/:#=", r) })) {
		if !strings.HasPrefix(segment, "{") {
			segment, _, _ = strings.Cut(strings.TrimSuffix(segment, ".json"), "{")
			return segment
		}
	}
	return ""
}

func (o *operation) effect() effect {
	switch {
	case o.Method == http.MethodGet || o.Method == "QUERY":
		return reads
	case o.Method != http.MethodPost:
		return writes
	}
	id, segment := words(o.ID), words(o.lastSegment())
	summary := words(o.Doc[:min(len(o.Doc), 20)])
	if len(summary) > 0 {
		// "Creates" and "Searches" are verbs too.
		summary = []string{summary[0], strings.TrimSuffix(summary[0], "s"), strings.TrimSuffix(summary[0], "es")}
	}
	// A summary that starts with a write verb is the best evidence, except "submit", which is also
	// said of queries. Some frameworks end the ID of every POST with "create", so a verb in the
	// path takes precedence over the ID.
	endsInVerb := len(segment) == 1 && segment[0] != "list" && effectOf(segment) != unknownEffect
	if effectOf(summary) == writes && (!endsInVerb || !slices.Contains(summary, "submit")) {
		return writes
	}
	if endsInVerb && effectOf(id[:min(len(id), 1)]) != writes {
		return effectOf(segment)
	}
	// In addToList and list_create, "list" is a noun.
	if len(id) > 1 && effectOf(id[len(id)-1:]) == writes && effectOf(summary) != reads {
		return writes
	}
	return cmp.Or(effectOf(id), effectOf(summary), effectOf(segment))
}

// effectOf returns the effect of the first known verb among the words.
func effectOf(words []string) effect {
	for _, w := range words {
		switch {
		case slices.Contains(readVerbs, w):
			return reads
		case slices.Contains(writeVerbs, w):
			return writes
		}
	}
	return unknownEffect
}
