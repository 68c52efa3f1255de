package inspect

import (
	"bytes"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestOnlyALinkInsideTheContentMeansACutCollection(t *testing.T) {
	const cut = `{"Steps":{"results":[],"__next":"Steps?$skip=9"}}`
	for body, want := range map[string]bool{
		`{"d":{"results":[{}],"__next":"a"}}`:                   false,
		`{"d":{"results":[{}],"__next":"a","__count":"9"}}`:     false,
		`{ "d": { "__count": 9, "__next": "a", "results": []}}`: false,
		`{"results":[{}],"__next":"a"}`:                         false,
		`{"d":{"results":[` + cut + `],"__next":"a"}}`:          true,
		`{"d":{"__next":"a","results":[` + cut + `]}}`:          true,
		`{"d":` + cut + `}`:                                     true,
	} {
		parsed := false
		got := HasCutCollection([]byte(body), func() wire.Value {
			parsed = true
			document, _ := wire.ParseValue(body)
			return document
		})
		if got != want || parsed != want {
			t.Errorf("%s: cut is %t and parsed is %t, want %t", body, got, parsed, want)
		}
	}
}

func FuzzEveryNextIsFound(f *testing.F) {
	for _, seed := range []string{"next", "xxnext", "xxxtnextnextxx", "xxx next xt", "nexxt"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var want []int
		for i := range body {
			if bytes.HasPrefix(body[i:], []byte("next")) {
				want = append(want, i)
			}
		}
		if got := slices.Collect(indexesOfNext(body)); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", body, got, want)
		}
	})
}
