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

// writeComment writes a doc comment. The paragraphs may hold any text from the spec.
func writeComment(g *jen.Group, deprecated bool, paragraphs ...string) {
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
		if !isPlainASCII(paragraph) {
			paragraph = strings.Map(dropInvisible, lineEnds.Replace(paragraph))
		}
		for line := range strings.SplitSeq(paragraph, "\n") {
			// Indentation is dropped, because gofmt would read it as code or a list and rewrite it.
			words := strings.Fields(line)
			blank = blank || len(words) == 0
			for len(words) > 0 {
				n, width := 1, utf8.RuneCountInString(words[0])
				for ; n < len(words); n++ {
					if width += 1 + utf8.RuneCountInString(words[n]); width > commentWidth {
						break
					}
				}
				add(escapeDirective(strings.Join(words[:n], " ")))
				words = words[n:]
			}
		}
		blank = true
	}
	if deprecated {
		add("Deprecated: the spec marks this as deprecated.")
	}
	return out
}

// isPlainASCII reports whether text has only printable ASCII and newlines, as nearly all text does.
func isPlainASCII(text string) bool {
	for _, c := range []byte(text) {
		if (c < ' ' || c > '~') && c != '\n' {
			return false
		}
	}
	return true
}

// dropInvisible is a function for strings.Map. It drops characters that the compiler rejects or a
// reviewer cannot see, such as a byte-order mark or a change of writing direction.
func dropInvisible(r rune) rune {
	if unicode.IsGraphic(r) || unicode.IsSpace(r) {
		return r
	}
	return -1
}

// directive matches comment lines that the go command, vet or a linter obeys even after "// ". The
// last alternative is a link definition: gofmt moves those, after which a second run of gofmt would
// find new headings among the other lines.
var directive = regexp.MustCompile(`^[/ ]*(\+\S|go:|nolint|lint:|revive:|#nosec|Code generated |\[.*\]: \w+://)`)

// escapeDirective keeps a line from being read as a directive.
func escapeDirective(line string) string {
	if directive.MatchString(line) {
		return "· " + line
	}
	return line
}
