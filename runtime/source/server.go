package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Server is a base URL that a spec offers, perhaps with placeholders.
type Server struct {
	URL, Description string
	Variables        []ServerVariable
}

// ServerVariable is a placeholder in a [Server]'s URL.
type ServerVariable struct {
	Name, Default string
	// Enum, if not empty, lists the values that are allowed.
	Enum []string
}

// BaseURL returns the server's URL with its variables filled in. One that values
// leaves out takes its default.
func (s Server) BaseURL(values map[string]string) (string, error) {
	unknown := maps.Clone(values)
	var pairs []string
	for _, v := range s.Variables {
		value, given := values[v.Name]
		delete(unknown, v.Name)
		switch {
		case !given:
			value = v.Default
		case len(v.Enum) > 0 && !slices.Contains(v.Enum, value):
			return "", fmt.Errorf("server variable %s: %q is not one of %s", v.Name, value, strings.Join(v.Enum, ", "))
		case len(v.Enum) == 0 && strings.ContainsAny(value, "?#@"):
			return "", fmt.Errorf("server variable %s: a value cannot hold ?, # or @", v.Name)
		}
		pairs = append(pairs, "{"+v.Name+"}", value)
	}
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		if !strings.Contains(s.URL, "{"+name+"}") {
			return "", fmt.Errorf("server %s has no variable %q", s.URL, name)
		}
		pairs = append(pairs, "{"+name+"}", values[name])
	}
	url := strings.NewReplacer(pairs...).Replace(s.URL)
	if strings.Contains(url, "{") {
		return "", fmt.Errorf("server %s has a variable with no default; give its value", url)
	}
	return url, nil
}
