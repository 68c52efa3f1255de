package configfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// Variables returns the names of the environment variables that a file uses, in order. It checks what
// can be checked without their values, which is the syntax.
func Variables(path string) (names []string, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	text = stringOrPlaceholder.ReplaceAllFunc(text, func(token []byte) []byte {
		for _, match := range placeholder.FindAllString(string(token), -1) {
			if name := strings.TrimSuffix(match[len("${"):], "}"); variableName.MatchString(name) {
				names = append(names, name)
			}
		}
		if token[0] != '"' {
			return []byte("0")
		}
		return token
	})
	slices.Sort(names)
	return slices.Compact(names), Prefix(path+": ", settingsfile.Read(text, func(*settingsfile.Reader, json.RawMessage) {}))
}
