package mediatype

import "testing"

func TestSyntaxComesFromTheSubtypeOrItsSuffix(t *testing.T) {
	for mediaType, want := range map[string]string{
		"application/json": "json", " Application/JSON ; charset": "json", "application/problem+json": "json", "text/x-json": "json",
		"application/x-amz-json-1.1": "json", "text/xml;charset=utf-8": "xml", "application/atom+xml": "xml",
		"application/x-ndjson": "", "application/json-seq": "", "text/plain; name=a.json": "", "application/xml-dtd": "", "": "",
	} {
		if IsJSON(mediaType) != (want == "json") || IsXML(mediaType) != (want == "xml") {
			t.Errorf("%q: JSON %t, XML %t, want %q", mediaType, IsJSON(mediaType), IsXML(mediaType), want)
		}
	}
}
