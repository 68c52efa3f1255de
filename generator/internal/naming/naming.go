// Package naming gives every symbol of a client its Go name. Names follow from the
// description's content and never from its order. A lock file keeps the names once given.
// It imports no stage but model.
package naming

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// The names that the generated code or the runtime uses for itself.
var (
	packageNames = []string{"Client", "New", "Servers"}
	// The last are methods that go vet expects to have the standard library's signatures.
	clientNames = []string{
		"Close", "Source", "Format", "Scan", "Seek", "As", "Is", "Unwrap", "GobDecode", "GobEncode", "MarshalJSON", "MarshalXML",
		"ReadByte", "ReadFrom", "ReadRune", "UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte", "WriteTo",
	}
	fieldNames = map[model.DeclForm][]string{
		model.Object: {"Extra", "MarshalJSON", "UnmarshalJSON"},
		model.Union:  {"Unknown", "MarshalJSON", "UnmarshalJSON"},
		model.Tuple:  {"Rest", "MarshalJSON", "UnmarshalJSON"},
		model.Result: {"StatusCode"},
	}
)

// Assign names the symbols that have no name yet, and sorts what is emitted in the
// order of names. It fails if two of the names that were given before are the same.
func Assign(c *model.Client) error {
	var methods, variants, descriptors, options []*model.Symbol
	for _, op := range c.Operations {
		if op.Base == nil {
			methods = append(methods, &op.Symbol)
		} else {
			variants = append(variants, &op.Symbol)
		}
		if op.Qualifier == "" {
			op.Qualifier = "Operation"
		}
		if op.Paging != nil {
			variants = append(variants, &op.Paging.All, &op.Paging.Pages)
		}
		descriptors = append(descriptors, &op.Descriptor)
	}
	for _, credential := range c.Credentials {
		options = append(options, &credential.Symbol)
	}
	var params, components, others, constants, patches []*model.Symbol
	for _, d := range c.Types {
		switch {
		case d.Form == model.Params:
			params = append(params, &d.Symbol)
		case d.PatchOf != nil:
			patches = append(patches, &d.Symbol)
		case d.Component:
			// A lone word in capitals, such as RGB, is an abbreviation.
			if d.Fixed == "" && isName(d.Words) && !strings.ContainsFunc(d.Words, func(r rune) bool { return unicode.IsLower(r) || r == '_' }) {
				d.Fixed = d.Words
			}
			components = append(components, &d.Symbol)
		default:
			others = append(others, &d.Symbol)
		}
		for _, v := range d.Values {
			if v.Words == "" {
				v.Words = "Empty"
			}
			v.Qualifier = "Value"
			constants = append(constants, &v.Symbol)
		}
	}
	dropNamespaces(components)

	client := newScope(clientNames...)
	err := client.reserve(methods, variants)
	client.assign(methods, "")
	client.assign(variants, "")

	// In the order of who keeps a name that two want.
	pkg := newScope(packageNames...)
	err = errors.Join(err, pkg.reserve(options, params, components, descriptors, others, constants, patches))
	pkg.assign(options, "")
	pkg.assign(params, "")
	pkg.assign(components, "")
	pkg.assign(descriptors, "Op")
	pkg.assign(others, "")
	pkg.assign(constants, "")
	pkg.assign(patches, "")

	for _, d := range c.Types {
		fields := make([]*model.Symbol, len(d.Fields))
		for i, f := range d.Fields {
			fields[i] = &f.Symbol
		}
		own := newScope(fieldNames[d.Form]...)
		err = errors.Join(err, own.reserve(fields))
		own.assign(fields, "")
		sortFields(d)
	}
	slices.SortFunc(c.Operations, func(a, b *model.Operation) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(c.Types, func(a, b *model.Decl) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(c.Credentials, func(a, b *model.Credential) int { return strings.Compare(a.Name, b.Name) })
	return err
}

// sortFields leaves alone the structs in which order has a meaning.
func sortFields(d *model.Decl) {
	if d.Form != model.Object && d.Form != model.Params && d.Form != model.Headers {
		return
	}
	locations := []model.Location{model.InPath, model.InQuery, model.InHeader, model.InCookie, model.InBody}
	slices.SortStableFunc(d.Fields, func(a, b *model.Field) int {
		if a.Input == nil {
			return strings.Compare(a.Name, b.Name)
		}
		if a.Input.In == model.InBody && b.Input.In == model.InBody {
			return 0 // the preferred one stays first
		}
		return cmp.Or(cmp.Compare(slices.Index(locations, a.Input.In), slices.Index(locations, b.Input.In)), strings.Compare(a.Name, b.Name))
	})
}

// dropNamespaces shortens com.sap.hci.api.MessageLog to MessageLog, keeping as many
// of the last parts as set it apart. A dotted name in lower case, such as
// issuing.card, is no namespace unless most schemas share its start.
func dropNamespaces(components []*model.Symbol) {
	const mostParts = 8 // that a shortened name keeps
	tails, heads := map[string]int{}, map[string]int{}
	for _, s := range components {
		parts := strings.Split(s.Words, ".")
		for i := max(0, len(parts)-mostParts); i < len(parts); i++ {
			tails[fold(parts[i:])]++
			heads[strings.Join(parts[:i], ".")]++
		}
	}
	for _, s := range components {
		parts := strings.Split(s.Words, ".")
		// A generic's arguments may hold dots too: Page[app.Tag].
		if strings.ContainsAny(s.Words, "[<«`") {
			continue
		}
		for i := len(parts) - 1; i > max(0, len(parts)-mostParts); i-- {
			last, head := []rune(parts[len(parts)-1] + " ")[0], heads[strings.Join(parts[:i], ".")]
			if tails[fold(parts[i:])] == 1 && (unicode.IsUpper(last) || head > 2 && head > len(components)/2) {
				s.Words = strings.Join(parts[i:], ".")
				break
			}
		}
	}
}

func fold(parts []string) string {
	return strings.ToLower(strings.Join(words(strings.Join(parts, " "), false), ""))
}
