package httpdec_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestRepeatedNamesOfAFormAreListsWhereverTheyAre(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var pairs []string
		for i, names := r.IntN(300), 1+r.IntN(100); i > 0; i-- {
			pairs = append(pairs, fmt.Sprintf("k%d=v+%d", r.IntN(names), i))
		}
		form := strings.Join(pairs, "&")
		want, _ := url.ParseQuery(form)
		body := []byte(form)
		var got url.Values
		if err := (wire.Options{}).DecodeBody(wire.FormatForm, formType, body, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %v, %v", form, got, err)
		}
		expect.Equal(t, "the body afterwards", string(body), form)
	}
}

func TestAFormOfScalarsMayNotRepeatAName(t *testing.T) {
	wantResponses(t, []response{
		{wire.FormatForm, formType, "b=%2B2&a=1", new(map[string]int64), `{"a":1,"b":2}`},
		{wire.FormatForm, formType, "", new(map[string]int64), `{}`},
	})
	for _, body := range []string{"a=1&twice=2&twice=2", "twice=1&a=1&twice=2"} {
		expect.ErrorSays(t, response{wire.FormatForm, formType, body, new(map[string]int64), ""}.decode(), "twice")
	}
}
