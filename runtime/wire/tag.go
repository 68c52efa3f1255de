package wire

import (
	"net/url"
	"strings"
)

// tagOptions holds the options of one struct tag by key. The values are still
// percent-encoded, because a "|" separates only while it is bare.
type tagOptions map[string]string

// parseTag reads a tag that is all options, such as wire:"variant,when=a|b".
func parseTag(tag string) tagOptions {
	if tag == "" {
		return nil
	}
	options := tagOptions{}
	for option := range strings.SplitSeq(tag, ",") {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	return options
}

// parseNamedTag reads a tag that opens with a name or a media type, such as
// query:"fields,noexplode".
func parseNamedTag(tag string) (string, tagOptions) {
	name, options, _ := strings.Cut(tag, ",")
	return unescapeTag(name), parseTag(options)
}

// parseTagEntries reads named tags separated by "|", such as
// encoding:"curve,type=text/csv|tags,noexplode".
func parseTagEntries(tag string) map[string]tagOptions {
	if tag == "" {
		return nil
	}
	entries := map[string]tagOptions{}
	for entry := range strings.SplitSeq(tag, "|") {
		name, options := parseNamedTag(entry)
		entries[name] = options
	}
	return entries
}

// has reports whether the option is there, with or without a value.
func (o tagOptions) has(key string) bool {
	_, ok := o[key]
	return ok
}

// get returns the option's value, or "" if there is none.
func (o tagOptions) get(key string) string { return unescapeTag(o[key]) }

// list returns the values of an option such as when=A|B, or nil if it is not
// there. A bare "when=" lists the empty string.
func (o tagOptions) list(key string) []string {
	if !o.has(key) {
		return nil
	}
	values := strings.Split(o[key], "|")
	for i, value := range values {
		values[i] = unescapeTag(value)
	}
	return values
}

// unescapeTag takes text that is not valid percent-encoding literally, which is
// what "50%" means in a tag written by hand.
func unescapeTag(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
