package wire

import (
	"slices"
	"testing"
)

func TestTagsSplitBeforeTheyUnescape(t *testing.T) {
	name, options := parseNamedTag("a%2Cb+c,when=x%7Cy||50%25,const=%22k=v%22,explode")
	if name != "a,b+c" || !slices.Equal(options.list("when"), []string{"x|y", "", "50%"}) || options.get("const") != `"k=v"` {
		t.Errorf("got %q, %v", name, options)
	}
	if !options.has("explode") || options.has("style") || options.list("style") != nil {
		t.Errorf("got %v", options)
	}
	entries := parseTagEntries("a%7Cb,type=text/csv|tags,noexplode")
	if len(entries) != 2 || entries["a|b"].get("type") != "text/csv" || !entries["tags"].has("noexplode") {
		t.Errorf("got %v", entries)
	}
}
