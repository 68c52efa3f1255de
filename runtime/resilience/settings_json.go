package resilience

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	vendorKey = "VForge"
	httpKey   = "Http"
	blockKey  = vendorKey + "." + httpKey
	capKey    = "MaxConcurrentRequests"
)

// ParseSettings reads one flat JSON object of settings. Keys match in any letter
// case and null is unset. An unknown key, or a value that cannot be honoured, is
// an error that names the key.
func ParseSettings(data []byte) (Settings, error) {
	p := newSettingsParser()
	return p.parse(data, func(raw json.RawMessage) { p.block("", "", raw) })
}

// ParseConnection reads the settings out of a connector's configuration: the key
// MaxConcurrentRequests and the block VForge.Http. It stores the top-level
// strings that are named in texts through their pointers. Other keys belong to
// the connector, unless they look like a misspelt or misplaced setting.
func ParseConnection(data []byte, texts map[string]*string) (Settings, error) {
	p := newSettingsParser()
	return p.parse(data, func(raw json.RawMessage) { p.connection(raw, texts) })
}

type settingsParser struct {
	settings Settings
	fields   map[string]reflect.Value // by key: "MaxRetries", "Tls", "Tls.File"
	keys     []string
	seen     map[string]bool
	errs     []error
}

func newSettingsParser() *settingsParser {
	p := &settingsParser{fields: map[string]reflect.Value{}, seen: map[string]bool{}}
	p.index("", reflect.ValueOf(&p.settings).Elem())
	return p
}

func (p *settingsParser) index(prefix string, object reflect.Value) {
	for field, value := range object.Fields() {
		key := prefix + keyOf(field)
		p.fields[key], p.keys = value, append(p.keys, key)
		if value.Kind() == reflect.Struct {
			p.index(key+".", value)
		}
	}
}

func (p *settingsParser) parse(data []byte, read func(json.RawMessage)) (Settings, error) {
	text, err := decodeText(data)
	if err != nil {
		return Settings{}, err
	}
	var raw json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil {
		return Settings{}, locate(err, text)
	}
	read(raw)
	if err := errors.Join(append(p.errs, p.settings.check())...); err != nil {
		return Settings{}, err
	}
	return p.settings, nil
}

// decodeText returns data as UTF-8, going by its byte-order mark.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// locate adds the line and column to a syntax error.
func locate(err error, text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before := text[:max(syntax.Offset-1, 0)]
	line := bytes.Count(before, []byte("\n")) + 1
	column := len(before) - bytes.LastIndexByte(before, '\n')
	hint := ""
	if bytes.HasSuffix(before, []byte(`\`)) {
		hint = `; write a backslash as \\`
	}
	return fmt.Errorf("line %d, column %d: not valid JSON: %w%s", line, column, err, hint)
}

func (p *settingsParser) fail(path, format string, args ...any) {
	if path != "" {
		path += ": "
	}
	p.errs = append(p.errs, errors.New(path+fmt.Sprintf(format, args...)))
}

// members visits each member of an object, repeated ones included. Null has none.
func (p *settingsParser) members(path string, raw json.RawMessage, visit func(key, path string, value json.RawMessage)) {
	if raw[0] != '{' {
		if raw[0] != 'n' {
			p.fail(path, "want an object, not %s", kindOf(raw))
		}
		return
	}
	if path != "" {
		path += "."
	}
	// The whole text has been validated, so nothing below can fail.
	decoder := json.NewDecoder(bytes.NewReader(raw))
	_, _ = decoder.Token()
	for decoder.More() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		_ = decoder.Decode(&value)
		visit(key, path+key, value)
	}
}

func (p *settingsParser) connection(raw json.RawMessage, texts map[string]*string) {
	known := append(slices.Sorted(maps.Keys(texts)), capKey, vendorKey, blockKey)
	p.members("", raw, func(key, path string, value json.RawMessage) {
		switch name := matchKey(key, known); name {
		case "":
			p.foreign(key, path, known)
		case capKey:
			p.assign(name, path, p.fields[name], value)
		case blockKey:
			p.block("", path, value)
		case vendorKey:
			p.vendor(path, value)
		default:
			p.assign(name, path, reflect.ValueOf(texts[name]).Elem(), value)
		}
	})
}

func (p *settingsParser) vendor(path string, raw json.RawMessage) {
	p.members(path, raw, func(key, path string, value json.RawMessage) {
		if strings.EqualFold(key, httpKey) {
			p.block("", path, value)
		} else {
			p.foreign(key, path, []string{httpKey})
		}
	})
}

// foreign judges a key outside the block that is not one of ours. Ignoring a
// misplaced limit would leave the source without the protection its owner wrote.
func (p *settingsParser) foreign(key, path string, known []string) {
	if meant := nearMiss(key, known, 0); meant != "" {
		p.fail(path, "unknown key; did you mean %q?", meant)
	} else if matchKey(key, p.keys) != "" || strings.HasPrefix(strings.ToLower(key), strings.ToLower(blockKey)+".") {
		p.fail(path, "this setting belongs inside the object %q", blockKey)
	}
}

func (p *settingsParser) block(prefix, path string, raw json.RawMessage) {
	p.members(path, raw, func(key, path string, value json.RawMessage) {
		name := matchKey(prefix+key, p.keys)
		switch field := p.fields[name]; {
		case field.Kind() == reflect.Struct:
			p.block(name+".", path, value)
		case name != "":
			p.assign(name, path, field, value)
		default:
			hint := ""
			if meant := nearMiss(prefix+key, p.keys, 1); meant != "" {
				hint = fmt.Sprintf("; did you mean %q?", meant)
			}
			p.fail(path, "unknown setting%s", hint)
		}
	})
}

// assign never quotes the value in an error: a URL may hold a password.
func (p *settingsParser) assign(name, path string, field reflect.Value, raw json.RawMessage) {
	if raw[0] == 'n' {
		return
	}
	if p.seen[name] {
		p.fail(path, "%s is set twice", name)
		return
	}
	p.seen[name] = true
	want := "a string"
	switch field.Interface().(type) {
	case *int:
		want = "a whole number"
		if n, err := strconv.ParseFloat(string(raw), 64); err == nil && n == math.Trunc(n) {
			raw = strconv.AppendFloat(nil, n, 'f', 0, 64) // 3.0 and 6e5 are whole
		}
	case *float64:
		want = "a number"
	case *bool:
		want = "true or false"
	case []string:
		want = "a list of strings"
	}
	if json.Unmarshal(raw, field.Addr().Interface()) != nil {
		field.SetZero()
		p.fail(path, "want %s, not %s", want, kindOf(raw))
	}
}

func kindOf(raw json.RawMessage) string {
	switch raw[0] {
	case '"':
		return "a string"
	case '{':
		return "an object"
	case '[':
		return "this list"
	case 't', 'f':
		return string(raw)
	}
	return "this number"
}
