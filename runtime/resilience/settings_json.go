package resilience

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/keys"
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
	return parse(data, func(p *settingsParser, raw json.RawMessage) { p.Block(p.fields, "", raw) })
}

// ParseConnection reads the settings out of a connector's configuration: the key
// MaxConcurrentRequests and the block VForge.Http. It stores the top-level
// strings that are named in texts through their pointers. Other keys belong to
// the connector, unless they look like a misspelt or misplaced setting.
func ParseConnection(data []byte, texts map[string]*string) (Settings, error) {
	return parse(data, func(p *settingsParser, raw json.RawMessage) { p.connection(raw, texts) })
}

type settingsParser struct {
	*keys.Reader
	settings *Settings
	fields   *keys.Fields
}

func parse(data []byte, read func(*settingsParser, json.RawMessage)) (Settings, error) {
	var s Settings
	err := keys.Read(data, func(r *keys.Reader, raw json.RawMessage) {
		read(&settingsParser{r, &s, keys.FieldsOf(&s)}, raw)
	})
	if err := errors.Join(err, s.check()); err != nil {
		return Settings{}, err
	}
	return s, nil
}

func (p *settingsParser) connection(raw json.RawMessage, texts map[string]*string) {
	known := append(slices.Sorted(maps.Keys(texts)), capKey, vendorKey, blockKey)
	p.Members("", raw, func(key, path string, value json.RawMessage) {
		switch name := keys.Match(key, known); name {
		case "":
			p.foreign(key, path, known)
		case capKey:
			p.Assign(name, path, &p.settings.MaxConcurrentRequests, value)
		case blockKey:
			p.Block(p.fields, path, value)
		case vendorKey:
			p.vendor(path, value)
		default:
			p.Assign(name, path, texts[name], value)
		}
	})
}

func (p *settingsParser) vendor(path string, raw json.RawMessage) {
	p.Members(path, raw, func(key, path string, value json.RawMessage) {
		if strings.EqualFold(key, httpKey) {
			p.Block(p.fields, path, value)
		} else {
			p.foreign(key, path, []string{httpKey})
		}
	})
}

// foreign judges a key outside the block that is not one of ours. Ignoring a
// misplaced limit would leave the source without the protection its owner wrote.
func (p *settingsParser) foreign(key, path string, known []string) {
	if meant := keys.NearMiss(key, known, 0); meant != "" {
		p.Fail(path, "unknown key; did you mean %q?", meant)
	} else if keys.Match(key, p.fields.Keys) != "" || strings.HasPrefix(strings.ToLower(key), strings.ToLower(blockKey)+".") {
		p.Fail(path, "this setting belongs inside the object %q", blockKey)
	}
}
