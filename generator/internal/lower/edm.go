package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// This file reads the x-edm extensions, which package csdl writes.

// readEdmProperty sets what OData's metadata says about the property with these schemas.
func (l *lowerer) readEdmProperty(f *model.Field, schemas []*schema) {
	for _, s := range schemas {
		f.Edm = cmp.Or(l.rawKeyword(s, "x-edm-type").String(), f.Edm)
		if n := l.rawKeyword(s, "x-edm-default"); n != nil {
			f.Default = n.JSON()
		}
	}
}

// declareProperties gives each entity type and complex type a type for building queries.
func (l *lowerer) declareProperties() {
	for _, d := range slices.Clone(l.client.Types) {
		schemas := l.declSchemas[d]
		if d.Form != model.Object || !d.Component || schemas == nil || l.rawKeyword(schemas[len(schemas)-1], "x-edm-structure") == nil {
			continue
		}
		d.EdmTypes = l.rawKeyword(schemas[len(schemas)-1], "x-edm-types").Strings()
		symbol := model.Symbol{Key: d.Key + "{properties}", Base: &d.Symbol, Words: "Properties", Qualifier: "Query"}
		d.Properties = l.add(&model.Decl{Symbol: symbol, Form: model.Properties, PropertiesOf: d})
	}
}

// readEdmOperation must run after the operation has its paging rule.
func (l *lowerer) readEdmOperation(op operation) {
	for i := range op.Responses {
		r := &op.Responses[i]
		if r.Format != model.JSON {
			continue
		}
		// The envelope of version 2 is there even if the result could hold it as a property named d.
		if r.Wrapper = op.at.Node.Get("x-edm-wrapper").String(); l.client.ODataMetadata && l.client.ODataDates && !r.Envelope {
			if r.Envelope = r.Wrapper != ""; !r.Envelope {
				r.Wrapper = "d"
			}
		}
	}
	p := op.Paging
	if p == nil || p.Style != model.ODataStyle {
		return
	}
	p.Key = op.at.Node.Get("x-edm-key").Strings()
	for _, name := range []string{"$count", "$inlinecount"} {
		if count := findField(op.Params.Fields, name, name); count != nil {
			p.CountParam = model.InputPath{count}
		}
	}
	if orderBy := findField(op.Params.Fields, "$orderby", "$orderby"); orderBy != nil && p.Fallback == model.OffsetStyle {
		if p.Order = op.at.Node.Get("x-edm-order").Strings(); p.Order != nil {
			p.OrderParam = model.InputPath{orderBy}
		}
	}
}
