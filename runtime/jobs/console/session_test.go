package console

import (
	"testing"
	"time"
)

func FuzzOnlyASignedCookieIsAccepted(f *testing.F) {
	s, now := sessions{key: []byte("key")}, time.Unix(1e9, 0)
	f.Add("Ada. Lovelace", 50, byte('9'))
	f.Fuzz(func(t *testing.T, name string, at int, with byte) {
		value := s.encode(name, now.Add(time.Hour))
		if got, ok := s.decode(value, now); !ok || got.operator != name {
			t.Errorf("%q came back as %q, %t", name, got, ok)
		}
		changed := []byte(value)
		changed[uint(at)%uint(len(changed))] = with
		for _, forged := range []string{name, string(changed)} {
			if _, ok := s.decode(forged, now); ok && forged != value {
				t.Errorf("%q is accepted", forged)
			}
		}
	})
}
