package store

import (
	"slices"
	"strings"
	"testing"
)

func FuzzKeyList(f *testing.F) {
	f.Add("\x01a\x00")
	f.Add("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01,," + strings.Repeat("long", 100))
	f.Fuzz(func(t *testing.T, text string) {
		var damaged, got keyList
		if err := damaged.Scan([]byte(text)); err == nil && len(damaged.bytes()) > len(text) {
			t.Errorf("%q was read as %q", text, damaged)
		}
		want := keyList(strings.Split(text, ","))
		if err := got.Scan(want.bytes()); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}
