package redact

import (
	"slices"
	"strings"
)

// longestName is how much of the end of a name is looked at.
const longestName = 64

var (
	// secretEndings end the names of secrets. Only the end counts, since "passwordChangedAt" and
	// "tokenType" are data.
	secretEndings = strings.Fields(`password passwd pwd passphrase passcode passwordhash secret secretstring secretvalue
		token tokenvalue jwt assertion samlresponse credential authorization cookie sessionid sessid csrf xsrf tempauth
		authorizationheader authheader passwort kennwort motdepasse passord losenord salasana`)
	// secretKeyKinds come before "key" in the name of a secret. Most other keys identify something.
	secretKeyKinds = strings.Fields(`api access secret private shared account master admin auth app application client
		consumer license licence subscription session signing encryption functions`)
	// cursorKinds come before "token" in the name of a paging cursor.
	cursorKinds = strings.Fields(`page paging pagination next prev previous skip delta sync continuation continue cursor resume scroll`)
	// secretParams are secret only in a URL, where they sign a link.
	secretParams = strings.Fields(`sig signature hmac`)
	// possiblySecretParams are secret in a URL if their value is long. A short one is a filter, as in code=NO.
	possiblySecretParams = strings.Fields(`key code auth ticket session sid`)
)

// IsSecretName reports whether a field, header or parameter with this name holds a secret, as
// "password", "X-Api-Key" and "refresh_tokens" do. A paging cursor such as "nextPageToken" does not.
func IsSecretName(name string) bool {
	plain := plainName(name)
	if plain == "pass" || plain == "pw" || plain == "otp" || endsWithAny(name, []string{"_pass", "-pass", "Pass", "_PASS"}) {
		return true
	}
	plain = strings.TrimSuffix(plain, "s")
	if kind, ok := strings.CutSuffix(plain, "key"); ok {
		return endsWithAny(kind, secretKeyKinds)
	}
	if kind, ok := strings.CutSuffix(plain, "token"); ok {
		return !endsWithAny(kind, cursorKinds)
	}
	return endsWithAny(plain, secretEndings)
}

// IsSecretParam is IsSecretName for a parameter of a URL or a form.
func IsSecretParam(name, value string) bool {
	plain := plainName(name)
	return IsSecretName(name) || endsWithAny(plain, secretParams) || slices.Contains(possiblySecretParams, plain) && len(value) >= longSecret
}

// plainName returns the letters at the end of a name, in lower case.
func plainName(name string) string {
	letters := make([]byte, 0, longestName)
	for i := max(0, len(name)-longestName); i < len(name); i++ {
		if lower := name[i] | 0x20; 'a' <= lower && lower <= 'z' {
			letters = append(letters, lower)
		}
	}
	return string(letters)
}

func endsWithAny(text string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}

// isLabel and isLabeled recognize the two halves of a pair such as {"name": "password", "value": "x"}.
func isLabel(name string) bool {
	return strings.EqualFold(name, "name") || strings.EqualFold(name, "key")
}

func isLabeled(name string) bool {
	return strings.EqualFold(name, "value") || strings.EqualFold(name, "content")
}
