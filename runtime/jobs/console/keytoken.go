package console

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// A form names a key by a token, because a browser changes the line breaks, NULs and invalid UTF-8 in
// a form's values. A short key's token holds the key, and a long key's token holds its digest.

const (
	literalPrefix, digestPrefix = "k", "d"
	// maxLiteralBytes keeps a form within maxBodyBytes even if it names each key of a page twice, as it
	// does without JavaScript if "all" is ticked as well as each key.
	maxLiteralBytes = 96
)

var errBadToken = errors.New("not the token of a key")

func keyToken(key string) string {
	if len(key) <= maxLiteralBytes {
		return literalPrefix + base64.RawURLEncoding.EncodeToString([]byte(key))
	}
	digest := sha256.Sum256([]byte(key))
	return digestPrefix + base64.RawURLEncoding.EncodeToString(digest[:])
}

// keysOf returns the keys that the tokens name, sorted and without repeats.
func (req *request) keysOf(tokens []string) (keys []string, err error) {
	digests := map[string]bool{}
	for _, token := range tokens {
		encoded, isLiteral := strings.CutPrefix(token, literalPrefix)
		switch key, err := base64.RawURLEncoding.DecodeString(encoded); {
		case isLiteral && err == nil:
			keys = append(keys, string(key))
		case strings.HasPrefix(token, digestPrefix):
			digests[token] = true
		default:
			return nil, errBadToken
		}
	}
	// A long key is usually still on the form's page. If it has changed its state, it still matches the search.
	for _, query := range []jobs.KeyQuery{req.location.keyQuery(), {Search: req.location.search, Limit: math.MaxInt32}} {
		if len(digests) == 0 {
			break
		}
		found, _, err := req.node.Keys(req.r.Context(), req.location.input, query)
		if err != nil {
			return nil, err
		}
		for _, k := range found {
			if token := keyToken(k.Key); digests[token] {
				keys = append(keys, k.Key)
				delete(digests, token)
			}
		}
	}
	if len(digests) > 0 {
		return nil, fmt.Errorf("a chosen key: %w", jobs.ErrNotFound)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}
