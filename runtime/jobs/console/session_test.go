package console

import (
	"testing"
	"time"
)

func FuzzOnlyWhatWasSealedOpens(f *testing.F) {
	s, now := sessions{key: []byte("key")}, time.Unix(1e9, 0)
	f.Add("Ada. Lovelace", 50, byte('9'))
	f.Fuzz(func(t *testing.T, name string, at int, with byte) {
		sealed := s.seal(name, now.Add(time.Hour))
		if got, ok := s.open(sealed, now); !ok || got != name {
			t.Errorf("%q came back as %q, %t", name, got, ok)
		}
		changed := []byte(sealed)
		changed[uint(at)%uint(len(changed))] = with
		for _, forged := range []string{name, string(changed)} {
			if _, ok := s.open(forged, now); ok && forged != sealed {
				t.Errorf("%q opens", forged)
			}
		}
	})
}
