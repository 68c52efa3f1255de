package emit

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 100

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\u0085", "\n")

// comment writes a doc comment of the given paragraphs, which may come from the
// description.
func comment(g *jen.Group, deprecated bool, paragraphs ...string) {
	for _, line := range commentLines(deprecated, paragraphs...) {
		g.Comment(line)
	}
}

func commentLines(deprecated bool, paragraphs ...string) []string {
	var out []string
	blank := false
	add := func(line string) {
		if blank && out != nil {
			out = append(out, "//")
		}
		out, blank = append(out, "// "+line), false
	}
	for _, paragraph := range paragraphs {
		if !plain(paragraph) {
			paragraph = strings.Map(visible, lineEnds.Replace(paragraph))
		}
		for line := range strings.SplitSeq(paragraph, "\n") {
			// Indentation goes too: gofmt would read it as code or lists, and rewrite it.
			words := strings.Fields(line)
			blank = blank || len(words) == 0
			for len(words) > 0 {
				n, width := 1, utf8.RuneCountInString(words[0])
				for ; n < len(words); n++ {
					if width += 1 + utf8.RuneCountInString(words[n]); width > commentWidth {
						break
					}
				}
				add(defused(strings.Join(words[:n], " ")))
				words = words[n:]
			}
		}
		blank = true
	}
	if deprecated {
		add("Deprecated: the description marks this as deprecated.")
	}
	return out
}

// plain reports whether text is lines of printable ASCII, as nearly all is.
func plain(text string) bool {
	for _, c := range []byte(text) {
		if (c < ' ' || c > '~') && c != '\n' {
			return false
		}
	}
	return true
}

// visible drops what the compiler refuses or a reviewer cannot see, such as a
// byte-order mark or a change of writing direction.
func visible(r rune) rune {
	if unicode.IsGraphic(r) || unicode.IsSpace(r) {
		return r
	}
	return -1
}

// instruction matches the lines that the go command, vet or a linter obeys. Most
// directives allow no space after the slashes, and every line has one; these work
// with it, and some after more slashes too. The last form is a link's definition,
// which gofmt moves, so that a second run finds new headings among the other lines.
var instruction = regexp.MustCompile(`^[/ ]*(\+\S|go:|nolint|lint:|revive:|#nosec|Code generated |\[.*\]: \w+://)`)

// defused keeps a line from being read as an instruction.
func defused(line string) string {
	if instruction.MatchString(line) {
		return "· " + line
	}
	return line
}
