package httpformat

import (
	"net/url"
	"reflect"
	"strings"
	"testing"
)

func FuzzEachPairAgreesWithParseQuery(f *testing.F) {
	for _, form := range []string{"", "a=1&&b=x+y&a=%C3%a9", "=&a&b==", "a=%4", "a%=1", "a=%4g", "%2B=%26"} {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, form string) {
		form = strings.ReplaceAll(form, ";", "") // ParseQuery rejects it
		want, wantErr := url.ParseQuery(form)
		got := url.Values{}
		err := EachPair([]byte(form), func(name, value []byte) error {
			got.Add(string(name), string(value))
			return nil
		})
		if (err != nil) != (wantErr != nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, %v, want %q, %v", form, got, err, want, wantErr)
		}
	})
}
