package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

const (
	// MaxBytes is the size of the largest file that is read.
	MaxBytes = 128 << 20
	// MaxDepth limits nesting, so that no recursive stage can overflow the stack. Real specs are
	// at most about 40 levels deep.
	MaxDepth = 500
	// BytesPerValue is the length of text that counts as one more value in a limit on size.
	BytesPerValue = 64
)

// ErrTooLarge is the error for input that is larger than MaxBytes.
var ErrTooLarge = errors.New("it is larger than the limit of 128 MiB")

// ReadFile returns a file's bytes. Its errors do not repeat the file's name.
func ReadFile(name string) (data []byte, err error) {
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		data, err = ReadAll(f)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file") // the same words on every system
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return data, err
}

// ReadAll reads r to its end, and fails with ErrTooLarge after MaxBytes.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return data, err
}

// Parse reads the JSON or YAML 1.2 in data, which came from the named file. It
// returns nil after recording an error.
func Parse(name string, data []byte, report *diag.List) *Node {
	p := parser{file: &name, data: data}
	root, failure := p.parse()
	if failure != nil {
		report.Add(failure)
		return nil
	}
	for _, field := range p.repeated {
		report.Warnf(field.Position(), "key %q is repeated further down, and the last value is used; remove one", field.Key)
	}
	return root
}

type parser struct {
	file     *string
	data     []byte
	repeated []Field // the fields that a later field with the same key replaces
}

func (p *parser) parse() (*Node, *diag.Diagnostic) {
	if failure := p.decodeText(); failure != nil {
		return nil, failure
	}
	namedJSON := strings.HasSuffix(strings.ToLower(*p.file), ".json")
	if start := bytes.TrimLeft(p.data, " \t\r\n"); !bytes.HasPrefix(start, []byte("{")) {
		root, failure := p.parseYAML()
		if failure != nil && namedJSON && len(start) > 0 {
			return p.parseJSON() // the author of a .json file expects a JSON error
		}
		return root, failure
	}
	// JSON is nearly a subset of YAML. It has its own reader because that is several times faster,
	// and because YAML rejects some JSON escapes and long keys.
	root, failure := p.parseJSON()
	if failure != nil && !namedJSON {
		p.repeated = nil
		return p.parseYAML()
	}
	return root, failure
}

// decodeText converts p.data to UTF-8. Any other encoding needs a byte-order mark, because a wrong
// guess could change a name that is sent to the server.
func (p *parser) decodeText() *diag.Diagnostic {
	var err error
	if p.data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), p.data); err != nil {
		return p.errorf(0, 0, "not text: %v; save the file as UTF-8", err)
	}
	valid := p.data
	if !utf8.Valid(valid) {
		valid, _, _ = transform.Bytes(encoding.UTF8Validator, valid) // stops at the first invalid byte
	}
	valid, _, _ = bytes.Cut(valid, []byte{0}) // a zero byte suggests UTF-16 without a byte-order mark
	if len(valid) == len(p.data) {
		return nil
	}
	line, column := p.locate(len(valid))
	return p.errorf(line, column, "byte 0x%02X is not UTF-8 text; save the file as UTF-8", p.data[len(valid)])
}

// A cursor only moves forward, so computing all positions takes one pass over the file.
type cursor struct {
	*parser
	offset, line, column int
}

func (p *parser) newCursor() cursor { return cursor{parser: p, line: 1, column: 1} }

func (c *cursor) moveTo(end int) {
	passed := c.data[c.offset:end]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		c.line += bytes.Count(passed, []byte{'\n'})
		c.column, passed = 1, passed[i+1:]
	}
	c.column += utf8.RuneCount(passed)
	c.offset = end
}

// locate returns the line and column of a byte.
func (p *parser) locate(offset int) (line, column int) {
	before := p.data[:min(offset, len(p.data))]
	return bytes.Count(before, []byte{'\n'}) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

func (p *parser) errorf(line, column int, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(p.at(line, column).Position(), format, args...)
}

func (p *parser) at(line, column int) position { return position{p.file, int32(line), int32(column)} }

func (p *parser) tooDeep(line, column int) *diag.Diagnostic {
	return p.errorf(line, column, "values are nested more than %d deep, which is the limit", MaxDepth)
}

// sorted sorts fields by key. If a key is repeated, it keeps the last field.
func (p *parser) sorted(fields []Field) []Field {
	slices.SortStableFunc(fields, compareKeys)
	kept := fields[:0]
	for i, field := range fields {
		if i+1 < len(fields) && fields[i+1].Key == field.Key {
			p.repeated = append(p.repeated, field)
			continue
		}
		kept = append(kept, field)
	}
	return kept
}

// Unparsed returns a string node that holds the bytes of the named file.
func Unparsed(name string, data []byte) *Node {
	return &Node{Kind: String, Text: string(data), position: position{file: &name}}
}
