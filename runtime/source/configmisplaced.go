package source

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

// wrapperWords matches the words at the start of a normalized key that mean no more than
// "the settings of this connection". An object with any other name is the connector's own.
var wrapperWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompilePOSIX(`^(vforge|sturdy|https?|client|connection|transport|resilience|settings|options|config|configuration)*`)
})

// commonNames are settings that a connector is likely to have too, such as for its own server.
var commonNames = []string{proxyKey, "AllowedOrigins", "Tls.File", "TimeZone"}

// maxWrappers bounds the search, which parses the text again at each level.
const maxWrappers = 5

// A misplacedKey is a key that looks like one of our settings, in a place where it sets nothing.
type misplacedKey struct{ path, setting string }

// A misplacedSearch looks through the value of one key that is not ours.
type misplacedSearch struct {
	*configParser
	// The possible ones are reported only if none of the connector's own keys is next to them.
	certain, possible []misplacedKey
	hasOwnKeys        bool
	isConnection      bool
}

// findMisplaced takes a key in the object that parent names, which is "" at the top.
func (p *configParser) findMisplaced(parent, key, path string, value json.RawMessage) []misplacedKey {
	s := misplacedSearch{configParser: p}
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
func (s *misplacedSearch) visit(parent, key, path string, value json.RawMessage, depth int) {
	isObject := value[0] == '{'
	if isObject {
		key = cmp.Or(spelling.Closest(key, []string{vendorKey, httpKey}, 1), key)
	}
	joined := parent + spelling.Normalize(key)
	name := joined[len(wrapperWords().FindString(joined)):]
	known := slices.Concat(s.fields.Keys, topLevelKeys)
	if isObject {
		if depth < maxWrappers && slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(spelling.Normalize(k), name) }) {
			s.EachKey(path, value, func(key, path string, value json.RawMessage) { s.visit(joined, key, path, value, depth+1) })
		} else {
			s.hasOwnKeys = true
		}
		return
	}
	// A single top-level key such as Proxy or HttpProxy is too often the connector's own to report.
	wrapped := name != joined && strings.ContainsAny(path, ".:") || strings.HasPrefix(joined, spelling.Normalize(vendorKey))
	switch setting := spelling.Closest(name, known, 2); {
	case value[0] == 'n':
	case setting == "BaseUrl":
		s.isConnection = true
	case setting == "" || setting == "Tls" || isOwnRecordKey(setting, value):
		s.hasOwnKeys = true
	case spelling.Normalize(setting) == name && !slices.Contains(commonNames, setting):
		s.certain = append(s.certain, misplacedKey{path, setting})
	case wrapped:
		s.possible = append(s.possible, misplacedKey{path, setting})
	}
}

// reportMisplaced accepts a key if the setting is also in its right place. That is how
// a connector can keep a key of its own with the same name.
func (p *configParser) reportMisplaced() {
	for _, s := range p.misplaced {
		value, atTop := p.topLevel[s.setting]
		switch {
		case atTop && reflect.ValueOf(value).Elem().IsZero():
			p.Fail(s.path, "this setting belongs at the top level, as %q; if the key is the connector's own, set it there too", s.setting)
		case !atTop && !p.fields.IsSet(s.setting):
			p.Fail(s.path, "this setting belongs inside the object %q, as %q; if the key is the connector's own, set it there too", blockKey, s.setting)
		}
	}
}
