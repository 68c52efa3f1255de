package resilience

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

const (
	vendorKey = "VForge"
	httpKey   = "Http"
	blockKey  = vendorKey + "." + httpKey
	capKey    = "MaxConcurrentRequests"
	proxyKey  = "Proxy"
)

// ParseSettings reads one flat JSON object of settings. Keys match in any letter
// case and null is unset. An unknown key, or a value that cannot be honoured, is
// an error that names the key.
func ParseSettings(data []byte) (Settings, error) {
	return parse(data, func(p *settingsParser, raw json.RawMessage) { p.Block(p.fields, "", raw) })
}

// ParseConnection reads the settings out of a connector's configuration: the key
// MaxConcurrentRequests and the block VForge.Http. It stores the top-level
// keys that are named in top through their pointers. Other keys belong to
// the connector, unless they look like a misspelt or misplaced setting.
func ParseConnection(data []byte, top map[string]any) (Settings, error) {
	return parse(data, func(p *settingsParser, raw json.RawMessage) { p.connection(raw, top) })
}

type settingsParser struct {
	*settingsfile.Reader
	settings *Settings
	fields   *settingsfile.Fields
	topKeys  []string // the keys that stand beside the block
	strays   []stray
}

func parse(data []byte, read func(*settingsParser, json.RawMessage)) (Settings, error) {
	var s Settings
	err := settingsfile.Read(data, func(r *settingsfile.Reader, raw json.RawMessage) {
		read(&settingsParser{Reader: r, settings: &s, fields: settingsfile.FieldsOf(&s)}, raw)
	})
	if err := errors.Join(err, s.check()); err != nil {
		return Settings{}, err
	}
	return s, nil
}

func (p *settingsParser) connection(raw json.RawMessage, top map[string]any) {
	p.topKeys = slices.Sorted(maps.Keys(top))
	known := append(slices.Clone(p.topKeys), capKey, vendorKey, blockKey)
	p.Members("", raw, func(key, path string, value json.RawMessage) {
		switch name := settingsfile.Match(key, known); name {
		case "":
			p.foreign("", key, path, value, known)
		case capKey:
			p.Assign(name, path, &p.settings.MaxConcurrentRequests, value)
		case blockKey:
			p.block(path, value)
		case vendorKey:
			p.vendor(path, value)
		default:
			p.Assign(name, path, top[name], value)
		}
	})
	p.reportStrays(top)
}

func (p *settingsParser) block(path string, raw json.RawMessage) {
	p.Block(p.fields, path, raw)
	if raw[0] != '{' {
		return
	}
	p.Members(path, raw, func(key, path string, _ json.RawMessage) {
		if settingsfile.Match(key, p.topKeys) != "" {
			p.Fail(path, "this setting belongs at the top level")
		}
	})
}

func (p *settingsParser) vendor(path string, raw json.RawMessage) {
	p.Members(path, raw, func(key, path string, value json.RawMessage) {
		if strings.EqualFold(key, httpKey) {
			p.block(path, value)
		} else {
			p.foreign(vendorKey, key, path, value, []string{httpKey})
		}
	})
}

// foreign judges a key outside the block that is not one of ours. Ignoring a
// misplaced limit would leave the source without the protection its owner wrote.
func (p *settingsParser) foreign(parent, key, path string, value json.RawMessage, known []string) {
	setting, meant := settingsfile.Match(key, p.fields.Keys), spelling.Closest(key, known, 1)
	switch {
	case meant != "":
		p.Fail(path, "unknown key; did you mean %q?", meant)
	case setting == proxyKey && parent == "":
		// Connectors have a Proxy of their own there, for their outputs or their own transport.
	case setting != "", strings.HasPrefix(strings.ToLower(path), strings.ToLower(blockKey)+"."):
		p.Fail(path, "this setting belongs inside the object %q", blockKey)
	default:
		p.strays = append(p.strays, p.findStrays(parent, key, path, value)...)
	}
}
