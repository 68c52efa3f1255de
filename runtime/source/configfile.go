package source

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// In a connection file, the settings are in the block {"VForge": {"Http": {...}}}.
const (
	vendorKey = "VForge"
	httpKey   = "Http"
	blockKey  = vendorKey + "." + httpKey
	capKey    = "MaxConcurrentRequests"
	proxyKey  = "Proxy"
)

// topLevelKeys are the keys that a connection file has outside the block, besides MaxConcurrentRequests.
var topLevelKeys = []string{"BaseUrl", "OperationServers", "TimeZone"}

// A configParser reads a connection out of a connector's configuration. Any other key there
// belongs to the connector, unless it looks like a misspelt or misplaced setting.
type configParser struct {
	*settingsfile.Reader
	fields    *settingsfile.Fields // of the Settings
	topLevel  map[string]any       // pointers to the fields for the topLevelKeys
	misplaced []misplacedKey
}

func (c *Config) readFile(r *settingsfile.Reader, raw json.RawMessage) {
	p := configParser{Reader: r, fields: settingsfile.FieldsOf(&c.Settings)}
	p.topLevel = map[string]any{"BaseUrl": &c.BaseURL, "OperationServers": &c.OperationServers, "TimeZone": &c.TimeZone}
	known := append(slices.Clone(topLevelKeys), capKey, vendorKey, blockKey)
	p.EachKey("", raw, func(key, path string, value json.RawMessage) {
		switch name := settingsfile.Match(key, known); name {
		case "":
			p.checkOtherKey("", key, path, value, known)
		case capKey:
			p.Assign(name, path, &c.MaxConcurrentRequests, value)
		case blockKey:
			p.readBlock(path, value)
		case vendorKey:
			p.readVendorObject(path, value)
		default:
			p.Assign(name, path, p.topLevel[name], value)
		}
	})
	p.reportMisplaced()
}

func (p *configParser) readBlock(path string, raw json.RawMessage) {
	p.Block(p.fields, path, raw)
	if raw[0] != '{' {
		return
	}
	p.EachKey(path, raw, func(key, path string, _ json.RawMessage) {
		if settingsfile.Match(key, topLevelKeys) != "" {
			p.Fail(path, "this setting belongs at the top level")
		}
	})
}

func (p *configParser) readVendorObject(path string, raw json.RawMessage) {
	p.EachKey(path, raw, func(key, path string, value json.RawMessage) {
		if strings.EqualFold(key, httpKey) {
			p.readBlock(path, value)
		} else {
			p.checkOtherKey(vendorKey, key, path, value, []string{httpKey})
		}
	})
}

// checkOtherKey checks a key outside the block that is not one of ours. Ignoring a misplaced
// limit would leave the source without the protection that its owner asked for.
func (p *configParser) checkOtherKey(parent, key, path string, value json.RawMessage, known []string) {
	setting, meant := settingsfile.Match(key, p.fields.Keys), spelling.Closest(key, known, 1)
	switch {
	case meant != "":
		p.Fail(path, "unknown key; did you mean %q?", meant)
	case isOwnRecordKey(setting, value) && !strings.HasPrefix(strings.ToLower(path), strings.ToLower(blockKey)+"."):
	case setting == proxyKey && parent == "":
		// Connectors often have a top-level Proxy of their own, for their outputs or their own transport.
	case setting != "", strings.HasPrefix(strings.ToLower(path), strings.ToLower(blockKey)+"."):
		p.Fail(path, "this setting belongs inside the object %q", blockKey)
	default:
		p.misplaced = append(p.misplaced, p.findMisplaced(parent, key, path, value)...)
	}
}
