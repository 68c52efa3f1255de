package httpenc_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// A slice of strings or integers is sent without going through JSON, and a slice of any is not.
func TestAListIsSentTheSameWhateverItsGoType(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "Line1.Reactor", "é", ",", " ", "'", "%41", "\"", "\n", "\xff", "|", ";", "="}
	for range 300 {
		texts, numbers := []string{}, []int64{}
		anyTexts, anyNumbers := []any{}, []any{}
		for range r.IntN(4) {
			text, number := "", []int64{0, math.MinInt64, r.Int64()}[r.IntN(3)]
			for range r.IntN(5) {
				text += pieces[r.IntN(1+r.IntN(len(pieces)))]
			}
			texts, anyTexts = append(texts, text), append(anyTexts, text)
			numbers, anyNumbers = append(numbers, number), append(anyNumbers, number)
		}
		for _, tag := range []string{
			`query:"q"`, `query:"q,noexplode,required"`, `query:"q,style=pipeDelimited"`, `query:"q,reserved"`, `query:"q,quoted"`,
			`query:"q,string"`, `query:"filler"`, `header:"H"`, `header:"H,explode"`, `cookie:"c"`, `cookie:"c,style=cookie"`,
		} {
			path := "/"
			if tag == `query:"filler"` {
				path = "/?in=({filler})"
			}
			sent := func(list any) string {
				req, err := encodeFields(path, tagged{tag, list})
				return fmt.Sprintf("%q %q, failed: %t", req.Query, req.Header, err != nil)
			}
			if got, want := sent(texts), sent(anyTexts); got != want {
				t.Fatalf("%s, %q: got %s, want %s", tag, texts, got, want)
			}
			if got, want := sent(numbers), sent(anyNumbers); got != want {
				t.Fatalf("%s, %d: got %s, want %s", tag, numbers, got, want)
			}
		}
	}
}
