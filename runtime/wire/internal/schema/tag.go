package schema

import (
	"net/url"
	"strings"
)

// TagOptions holds the options of one struct tag, by key. The values stay percent-encoded until
// they are read, because only an unencoded "|" separates the items of a list.
type TagOptions map[string]string

// parseOptions reads a tag that consists of options, such as wire:"variant,when=a|b".
func parseOptions(tag string) TagOptions {
	if tag == "" {
		return nil
	}
	options := TagOptions{}
	for option := range strings.SplitSeq(tag, ",") {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	return options
}

// ParseTag reads a tag that starts with a name or a media type, such as query:"fields,noexplode".
func ParseTag(tag string) (string, TagOptions) {
	name, options, _ := strings.Cut(tag, ",")
	return unescapeTag(name), parseOptions(options)
}

// ParseTagList reads tags separated by "|", such as encoding:"curve,type=text/csv|tags,noexplode".
func ParseTagList(tag string) map[string]TagOptions {
	entries := map[string]TagOptions{}
	for entry := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == '|' }) {
		name, options := ParseTag(entry)
		entries[name] = options
	}
	return entries
}

// Has reports whether the option is present, with or without a value.
func (o TagOptions) Has(key string) bool {
	_, ok := o[key]
	return ok
}

// Get returns the option's value, or "" if it has none.
func (o TagOptions) Get(key string) string { return unescapeTag(o[key]) }

// List returns the values of an option such as when=A|B, or nil if the option is absent.
// A bare "when=" lists the empty string.
func (o TagOptions) List(key string) []string {
	if !o.Has(key) {
		return nil
	}
	values := strings.Split(o[key], "|")
	for i, value := range values {
		values[i] = unescapeTag(value)
	}
	return values
}

// unescapeTag leaves invalid percent-encoding as it is, such as "50%" in a hand-written tag.
func unescapeTag(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
