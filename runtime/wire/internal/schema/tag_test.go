package schema

import (
	"slices"
	"testing"
)

func TestTagsSplitBeforeTheyUnescape(t *testing.T) {
	name, options := ParseTag("a%2Cb+c,when=x%7Cy||50%25,const=%22k=v%22,explode")
	if name != "a,b+c" || !slices.Equal(options.List("when"), []string{"x|y", "", "50%"}) || options.Get("const") != `"k=v"` {
		t.Errorf("got %q, %v", name, options)
	}
	if !options.Has("explode") || options.Has("style") || options.List("style") != nil {
		t.Errorf("got %v", options)
	}
	entries := ParseTagList("a%7Cb,type=text/csv|tags,noexplode")
	if len(entries) != 2 || entries["a|b"].Get("type") != "text/csv" || !entries["tags"].Has("noexplode") {
		t.Errorf("got %v", entries)
	}
}
