package emit

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// tagOptions builds one struct tag. Package wire documents what each option means.
type tagOptions []string

func (o *tagOptions) flag(set bool, name string) {
	if set {
		*o = append(*o, name)
	}
}

func (o *tagOptions) value(name, value string) { o.flag(value != "", name+"="+escape(value)) }

func (o *tagOptions) list(name string, values []string) {
	escaped := make([]string, len(values))
	for i, value := range values {
		escaped[i] = escape(value)
	}
	o.flag(len(values) > 0, name+"="+strings.Join(escaped, "|"))
}

func (o *tagOptions) String() string { return strings.Join(*o, ",") }

func (o *tagOptions) style(s model.Style) {
	o.value("style", s.Name)
	o.flag(s.Explode != nil && *s.Explode, "explode")
	o.flag(s.Explode != nil && !*s.Explode, "noexplode")
	o.value("inner", s.Inner)
	o.flag(s.Reserved, "reserved")
	o.flag(s.Encoded, "encoded")
	o.flag(s.JSON, "json")
}

// escape percent-encodes the characters that would end an option or a tag, or are not printable.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && !strings.ContainsRune("%,|\"`\\ ", r) && r != unicode.ReplacementChar {
			b.WriteRune(r)
			continue
		}
		for _, c := range []byte(string(r)) {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// isValidJSONTagName reports whether encoding/json accepts the name in a struct tag unchanged.
func isValidJSONTagName(name string) bool {
	return name != "" && name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// ExtraField returns the name and tags of the field in which an object, a tuple or a union keeps
// undeclared data. For any other struct the name is "".
func ExtraField(d *model.Decl) (name string, tags map[string]string) {
	var o tagOptions
	tags = map[string]string{}
	switch d.Form {
	case model.Object:
		name, o, tags["json"] = "Extra", tagOptions{"extra"}, "-"
		o.flag(d.Closed, "closed")
		o.list("required", d.RequiredKeys)
	case model.Tuple:
		name, o = "Rest", tagOptions{"rest"}
	case model.Union:
		name, o = "Unknown", tagOptions{"unknown"}
		o.value("by", d.Discriminator)
		o.flag(d.Combinable, "any")
	}
	o.flag(d.TargetQuoted && d.Form != model.Union, "string")
	tags["wire"] = o.String()
	return name, tags
}

// FieldTags returns the struct tags of a field of d, by key.
func FieldTags(d *model.Decl, f *model.Field) map[string]string {
	tags := map[string]string{}
	var wire tagOptions
	switch d.Form {
	case model.Result:
		return nil
	case model.Params, model.Headers:
		return inputTags(f)
	case model.Union:
		wire.flag(true, "variant")
		wire.list("when", f.When)
		wire.flag(f.Fallback, "fallback")
	case model.Tuple:
		wire.flag(true, "item")
		wire.flag(!f.Required, "optional")
	default:
		tags["json"] = f.WireName
		if !isValidJSONTagName(f.WireName) {
			tags["json"] = "-"
			wire.flag(true, "name="+escape(f.WireName))
			wire.flag(!f.Required, "optional")
		} else if !f.Required {
			tags["json"] += ",omitzero"
		}
		wire.flag(f.ReadOnly, "readonly")
		wire.flag(f.WriteOnly, "writeonly")
		wire.value("const", f.Const)
		wire.value("default", f.Default)
		wire.value("edm", f.EdmEncoding())
		wire.value("xml", f.XML.Name)
		wire.value("xmlns", f.XML.Namespace)
		wire.flag(f.XML.Attribute, "attr")
		wire.value("wrap", f.XML.Wrapper)
	}
	wire.flag(f.NilIsNull, "nullable")
	wire.flag(f.Quoted, "string")
	if wire != nil {
		tags["wire"] = wire.String()
	}
	return tags
}

func inputTags(f *model.Field) map[string]string {
	in := f.Input
	o := tagOptions{escape(f.WireName)}
	o.flag(in.In == model.InBody && in.Format != model.JSON, strings.ToLower(string(in.Format)))
	o.flag(f.Required && in.In != model.InPath, "required")
	o.flag(f.NilIsNull, "nullable")
	o.style(in.Style)
	o.flag(in.WholeQuery, "whole")
	o.flag(in.Quoted, "quoted")
	o.value("edm", f.EdmEncoding())
	o.flag(in.IdempotencyKey, "idempotency")
	o.value("const", f.Const)
	o.flag(f.Quoted, "string")
	o.value("root", f.XML.Name)
	o.value("xmlns", f.XML.Namespace)
	o.value("xml", f.XML.Item)
	tags := map[string]string{string(in.In): o.String()}

	var entries []string
	for _, e := range in.Encodings {
		o := tagOptions{escape(e.Property)}
		o.style(e.Style)
		o.value("type", e.Media)
		entries = append(entries, o.String())
	}
	if entries != nil {
		tags["encoding"] = strings.Join(entries, "|")
	}
	return tags
}
