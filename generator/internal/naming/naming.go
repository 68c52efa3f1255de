// Package naming gives every symbol of a client its Go name, and reads and writes the lock file
// that keeps names stable. Names depend on the spec's content and never on its order. It imports
// diag, tree, model and output.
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
	// go vet expects any method with one of these names to have the standard library's signature.
	standardMethods = []string{
		"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune", "UnmarshalJSON", "UnmarshalXML",
		"UnreadByte", "UnreadRune", "WriteByte",
	}
	// From Format on, it expects that of some methods.
	clientNames = append([]string{"Close", "Source", "Format", "Scan", "Seek", "As", "Is", "Unwrap", "ReadFrom", "WriteTo"}, standardMethods...)
	fieldNames  = map[model.DeclForm][]string{
		model.Object: {"Extra", "MarshalJSON", "UnmarshalJSON"},
		model.Union:  {"Unknown", "MarshalJSON", "UnmarshalJSON"},
		model.Tuple:  {"Rest", "MarshalJSON", "UnmarshalJSON"},
		model.Result: {"StatusCode"},
	}
)

// Assign names the symbols that have no name yet, and sorts the model by name. It fails if the lock
// or the configuration gave two symbols the same name.
func Assign(c *model.Client) error {
	var methods, derivedMethods, descriptors, options []*model.Symbol
	for _, op := range c.Operations {
		if op.Base == nil {
			methods = append(methods, &op.Symbol)
		} else {
			derivedMethods = append(derivedMethods, &op.Symbol)
		}
		op.Qualifier = cmp.Or(op.Qualifier, "Operation")
		if op.Paging != nil {
			derivedMethods = append(derivedMethods, &op.Paging.All, &op.Paging.Pages)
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
		case d.PatchOf != nil, d.Form == model.Properties:
			patches = append(patches, &d.Symbol)
		case d.Component:
			// A single word in capitals, such as RGB, is an abbreviation and stays as it is.
			hasLower := strings.ContainsFunc(d.Words, unicode.IsLower)
			if d.Requested == "" && isExportedName(d.Words) && !hasLower && !strings.Contains(d.Words, "_") {
				d.Requested = d.Words
			}
			components = append(components, &d.Symbol)
		default:
			others = append(others, &d.Symbol)
		}
		for _, v := range d.Values {
			v.Words, v.Qualifier = cmp.Or(v.Words, "Empty"), "Value"
			constants = append(constants, &v.Symbol)
		}
	}
	dropNamespaces(components)

	client := newScope(clientNames...)
	err := client.reserve(methods, derivedMethods)
	// An operation that has the name NewBatch from the lock keeps it, and the client then has no batches.
	c.HasBatch = c.IsOData() && client.take(new(model.Symbol), "NewBatch")
	client.assign(methods, "")
	client.assign(derivedMethods, "")

	// If two symbols want the same name, the one in the earlier group gets it.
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
		if d.Properties != nil { // its fields also name methods
			own = newScope(slices.Concat(fieldNames[d.Form], standardMethods, []string{"ODataTypes"})...)
		}
		err = errors.Join(err, own.reserve(fields))
		own.assign(fields, "")
		sortFields(d)
	}
	slices.SortFunc(c.Operations, func(a, b *model.Operation) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(c.Types, func(a, b *model.Decl) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(c.Credentials, func(a, b *model.Credential) int { return strings.Compare(a.Name, b.Name) })
	return err
}

// sortFields sorts fields by location and name, except in structs where their order has a meaning.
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
			return 0 // the preferred body stays first
		}
		return cmp.Or(slices.Index(locations, a.Input.In)-slices.Index(locations, b.Input.In), strings.Compare(a.Name, b.Name))
	})
}

// dropNamespaces shortens com.sap.hci.api.MessageLog to MessageLog, keeping as many trailing parts
// as make it unique. In a lower-case name such as issuing.card, the prefix counts as a namespace
// only if most schemas share it.
func dropNamespaces(components []*model.Symbol) {
	const maxParts = 8 // that a shortened name keeps
	suffixes, prefixes := map[string]int{}, map[string]int{}
	for _, s := range components {
		parts := strings.Split(s.Words, ".")
		for i := max(0, len(parts)-maxParts); i < len(parts); i++ {
			suffixes[fold(parts[i:])]++
			prefixes[strings.Join(parts[:i], ".")]++
		}
	}
	for _, s := range components {
		parts := strings.Split(s.Words, ".")
		// A generic's arguments may hold dots too: Page[app.Tag].
		if strings.ContainsAny(s.Words, "[<«`") {
			continue
		}
		for i := len(parts) - 1; i > max(0, len(parts)-maxParts); i-- {
			last, head := []rune(parts[len(parts)-1] + " ")[0], prefixes[strings.Join(parts[:i], ".")]
			if suffixes[fold(parts[i:])] == 1 && (unicode.IsUpper(last) || head > 2 && head > len(components)/2) {
				s.Words = strings.Join(parts[i:], ".")
				break
			}
		}
	}
}

func fold(parts []string) string {
	return strings.ToLower(strings.Join(words(strings.Join(parts, " "), false), ""))
}
