// Package mediatype tells what a Content-Type says about a body. The generator and the
// runtime share it so that they agree. It imports no other package of this module.
package mediatype

import "strings"

// Base returns a media type in lower case and without its parameters. Unlike
// mime.ParseMediaType, it accepts the malformed parameters that servers send.
func Base(mediaType string) string {
	base, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(base))
}

// IsJSON reports whether a body of this media type is one JSON document.
func IsJSON(mediaType string) bool {
	_, subtype, _ := strings.Cut(Base(mediaType), "/")
	return subtype == "json" || subtype == "x-json" || strings.HasSuffix(subtype, "+json") || strings.HasPrefix(subtype, "x-amz-json")
}

// IsXML reports whether a body of this media type is an XML document.
func IsXML(mediaType string) bool {
	_, subtype, _ := strings.Cut(Base(mediaType), "/")
	return subtype == "xml" || strings.HasSuffix(subtype, "+xml")
}
