package resilience

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/spelling"
)

// wrappers matches the words at the start of a plain key that say no more than "the
// settings of this connection". An object of any other name is the connector's.
var wrappers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompilePOSIX(`^(vforge|sturdy|https?|client|connection|transport|resilience|settings|options|config|configuration)*`)
})

// commonNames are settings that a connector is likely to have too, as for a server of its own.
var commonNames = []string{proxyKey, "AllowedOrigins", "Tls.File", "TimeZone"}

// maxWrappers bounds the search, which parses the text again at each level.
const maxWrappers = 5

// A stray is a key that looks like one of our settings, in a place where it sets nothing.
type stray struct{ path, setting string }

// A straySearch looks through the value of one key that is not ours.
type straySearch struct {
	*settingsParser
	// The possible strays count only if there is no key of the connector's beside them.
	certain, possible []stray
	hasOwnKeys        bool
	isConnection      bool
}

// findStrays takes a key in the object that parent names, which is "" at the top.
func (p *settingsParser) findStrays(parent, key, path string, value json.RawMessage) []stray {
	s := straySearch{settingsParser: p}
	s.visit(spelling.Normalize(parent), key, path, value, 0)
	switch {
	case s.isConnection:
		return nil
	case s.hasOwnKeys:
		return s.certain
	}
	return append(s.certain, s.possible...)
}

// visit joins nested keys, so that Http.MaxRetries, Http__MaxRetries and
// {"Http": {"MaxRetries": 9}} are all the same.
func (s *straySearch) visit(parent, key, path string, value json.RawMessage, depth int) {
	isObject := value[0] == '{'
	if isObject {
		key = cmp.Or(spelling.Closest(key, []string{vendorKey, httpKey}, 1), key)
	}
	joined := parent + spelling.Normalize(key)
	name := joined[len(wrappers().FindString(joined)):]
	known := slices.Concat(s.fields.Keys, s.topKeys)
	if isObject {
		if depth < maxWrappers && slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(spelling.Normalize(k), name) }) {
			s.Members(path, value, func(key, path string, value json.RawMessage) { s.visit(joined, key, path, value, depth+1) })
		} else {
			s.hasOwnKeys = true
		}
		return
	}
	// A key of one word at the top, such as Proxy or HttpProxy, is too often the connector's.
	wrapped := name != joined && strings.ContainsAny(path, ".:") || strings.HasPrefix(joined, spelling.Normalize(vendorKey))
	switch setting := spelling.Closest(name, known, 2); {
	case value[0] == 'n':
	case setting == "BaseUrl":
		s.isConnection = true
	case setting == "" || setting == "Tls":
		s.hasOwnKeys = true
	case spelling.Normalize(setting) == name && !slices.Contains(commonNames, setting):
		s.certain = append(s.certain, stray{path, setting})
	case wrapped:
		s.possible = append(s.possible, stray{path, setting})
	}
}

// reportStrays passes over a stray whose setting is in its right place too. That is
// how a connector keeps a key of the same name.
func (p *settingsParser) reportStrays(top map[string]any) {
	for _, s := range p.strays {
		value, atTop := top[s.setting]
		switch {
		case atTop && reflect.ValueOf(value).Elem().IsZero():
			p.Fail(s.path, "this setting belongs at the top level, as %q; if the key is the connector's own, set it there too", s.setting)
		case !atTop && !p.fields.IsSet(s.setting):
			p.Fail(s.path, "this setting belongs inside the object %q, as %q; if the key is the connector's own, set it there too", blockKey, s.setting)
		}
	}
}
