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
	// maxDepth is far past any real description, whose deepest values lie about
	// 40 levels down, and keeps every recursive stage off the stack's limit.
	maxDepth = 500
)

// ErrTooLarge refuses input past MaxBytes.
var ErrTooLarge = errors.New("it is larger than the limit of 128 MiB")

// ReadFile returns a file's bytes. Its errors do not repeat the file's name.
func ReadFile(name string) ([]byte, error) {
	data, err := readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file") // the same words on every system
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return data, err
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, ErrTooLarge
	}
	return ReadAll(f)
}

// ReadAll reads r to its end, or to MaxBytes.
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
	for _, m := range p.repeated {
		report.Warnf(m.Position(), "key %q is repeated further down, and the last one counts; remove one", m.Key)
	}
	return root
}

type parser struct {
	file     *string
	data     []byte
	repeated []Field
}

func (p *parser) parse() (*Node, *diag.Diagnostic) {
	if failure := p.decodeText(); failure != nil {
		return nil, failure
	}
	namedJSON := strings.HasSuffix(strings.ToLower(*p.file), ".json")
	if start := bytes.TrimLeft(p.data, " \t\r\n"); !bytes.HasPrefix(start, []byte("{")) {
		root, failure := p.parseYAML()
		if failure != nil && namedJSON && len(start) > 0 {
			return p.parseJSON() // for the message that the file's author expects
		}
		return root, failure
	}
	// JSON is nearly a subset of YAML, but has its own reader here because that is
	// several times faster and YAML refuses some of its escapes and long keys.
	root, failure := p.parseJSON()
	if failure != nil && !namedJSON {
		p.repeated = nil
		return p.parseYAML()
	}
	return root, failure
}

// decodeText leaves UTF-8 in data. Other encodings need a byte-order mark, as a
// guess could change a name that goes on the wire.
func (p *parser) decodeText() *diag.Diagnostic {
	if len(p.data) > MaxBytes {
		return p.errorf(0, 0, "%v", ErrTooLarge)
	}
	var err error
	if p.data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), p.data); err != nil {
		return p.errorf(0, 0, "not text: %v; save the file as UTF-8", err)
	}
	valid := p.data
	if !utf8.Valid(valid) {
		valid, _, _ = transform.Bytes(encoding.UTF8Validator, valid) // stops at the fault
	}
	valid, _, _ = bytes.Cut(valid, []byte{0}) // UTF-16 without its mark
	if len(valid) == len(p.data) {
		return nil
	}
	line, column := p.locate(len(valid))
	return p.errorf(line, column, "byte 0x%02X is not UTF-8 text; save the file as UTF-8", p.data[len(valid)])
}

// locate returns the line and column of a byte.
func (p *parser) locate(offset int) (line, column int) {
	before := p.data[:min(offset, len(p.data))]
	return bytes.Count(before, []byte{'\n'}) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

func (p *parser) errorf(line, column int, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Position{File: *p.file, Line: line, Column: column}, format, args...)
}

func (p *parser) tooDeep(line, column int) *diag.Diagnostic {
	return p.errorf(line, column, "values are nested more than %d deep, which is the limit", maxDepth)
}

// sorted orders members by key and keeps the last of each key.
func (p *parser) sorted(members []Field) []Field {
	slices.SortStableFunc(members, compareKeys)
	kept := members[:0]
	for i, m := range members {
		if i+1 < len(members) && members[i+1].Key == m.Key {
			p.repeated = append(p.repeated, m)
			continue
		}
		kept = append(kept, m)
	}
	return kept
}
