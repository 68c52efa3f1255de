package resilience

import "strings"

// matchKey returns the known key that key spells in any letter case, or "".
func matchKey(key string, known []string) string {
	for _, name := range known {
		if strings.EqualFold(key, name) {
			return name
		}
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", ":", "", " ", "")

// nearMiss returns the known key that key most likely misspells, or "". Case,
// separators and a missing unit are free; a short key may be one slip away and a
// long one two.
func nearMiss(key string, known []string) string {
	key = separators.Replace(strings.ToLower(key))
	best, fewest := "", 3
	for _, name := range known {
		plain := separators.Replace(strings.ToLower(name))
		allowed := 1
		if len(plain) > 10 {
			allowed = 2
		}
		if len(key) > len(plain)+allowed {
			continue
		}
		if n := min(slips(key, plain), slips(key+"ms", plain)); n <= allowed && n < fewest {
			best, fewest = name, n
		}
	}
	return best
}

// slips counts the insertions, deletions, replacements and swaps of neighbours
// that turn a into b.
func slips(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
