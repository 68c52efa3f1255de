package emit

import (
	doc "go/doc/comment"
	"strings"
	"sync"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// fieldComments caches formatted comments. Most of a client's comments are on fields, and specs
// repeat the same parameter descriptions in many operations.
type fieldComments struct {
	formatted sync.Map // fieldDoc to string
}

type fieldDoc struct {
	text       string
	deprecated bool
}

func (c *fieldComments) write(g *jen.Group, f *model.Field) {
	d := fieldDoc{f.Doc, f.Deprecated}
	lines, ok := c.formatted.Load(d)
	if !ok {
		lines, _ = c.formatted.LoadOrStore(d, d.format())
	}
	if lines != "" {
		g.Id(lines.(string))
	}
}

// format formats the comment as gofmt would, and indents it. gofmt reformats only comments that
// start in the first column of its input, so it does not repeat the work.
func (d fieldDoc) format() string {
	var text strings.Builder
	for _, line := range commentLines(d.deprecated, d.text) {
		text.WriteString(strings.TrimLeft(line[len("//"):], " ") + "\n")
	}
	var lines []string
	for line := range strings.Lines(string(new(doc.Printer).Comment(new(doc.Parser).Parse(text.String())))) {
		lines = append(lines, strings.TrimRight("\t// "+line, " \n"))
	}
	return strings.Join(lines, "\n")
}
