package probe

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/dynamic"
)

// This file builds at run time what package emit writes as code: descriptors and types.

// copyFields sets each field of the struct at dst from the field of the same name in the struct at
// src, if its type converts. The model and the runtime name their common fields alike.
func copyFields[D any](src any) *D {
	dst := new(D)
	from := reflect.Indirect(reflect.ValueOf(src))
	for field, to := range reflect.ValueOf(dst).Elem().Fields() {
		if value := from.FieldByName(field.Name); field.IsExported() && value.IsValid() && value.Kind() == to.Kind() && value.CanConvert(to.Type()) {
			to.Set(value.Convert(to.Type()))
		}
	}
	return dst
}

func rulesOf(rules []model.Rule) (all []source.Rule) {
	for _, rule := range rules {
		all = append(all, *copyFields[source.Rule](rule))
	}
	return all
}

func apiOf(c *model.Client) *source.API {
	api := copyFields[source.API](c)
	api.Name, api.Rules, api.Schemes = c.Package, rulesOf(c.Rules), emit.SchemeIDs(c)
	for _, limit := range c.Limits {
		setting := reflect.ValueOf(&api.Defaults).Elem().FieldByName(limit.Field)
		setting.Set(reflect.New(setting.Type().Elem()))
		setting.Elem().Set(reflect.ValueOf(limit.Value))
	}
	return api
}

var formats = map[model.Format]wire.Format{
	model.Text: wire.FormatText, model.XML: wire.FormatXML, model.Form: wire.FormatForm, model.Multipart: wire.FormatMultipart,
	model.Binary: wire.FormatBinary, model.Lines: wire.FormatLines, model.Events: wire.FormatEvents,
}

// operationOf returns a descriptor whose successes all decode into one result, with no result struct.
func operationOf(op *model.Operation) *source.Operation {
	o := copyFields[source.Operation](op)
	o.Rules = rulesOf(op.Rules)
	for _, declared := range op.Responses {
		r := copyFields[source.Response](declared)
		if r.Format = formats[declared.Format]; declared.Body != nil {
			r.Body = (*wire.Value)(nil)
		}
		o.Responses = append(o.Responses, *r)
	}
	if p := op.Paging; p != nil {
		o.Paging = copyFields[paging.Rule](p)
		o.Paging.Param, o.Paging.FallbackParam, o.Paging.Limit = emit.InputNames(p.Param), emit.InputNames(p.FallbackParam), emit.InputNames(p.Limit)
		o.Paging.OrderParam, o.Paging.CountParam = emit.InputNames(p.OrderParam), emit.InputNames(p.CountParam)
	}
	return o
}

var builtins = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{"byte": reflect.TypeFor[byte](), "[]byte": reflect.TypeFor[[]byte]()}
	for _, v := range []any{
		"", false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), 0.0,
		time.Time{}, wire.Date{}, wire.Decimal(""), wire.Value{}, wire.Extra{}, wire.File{},
		odata.GUID(""), odata.Duration(0), odata.TimeOfDay{}, odata.Metadata{},
		odata.Filter(""), odata.Selection(""), odata.Expansion(""), odata.Ordering(""), odata.ETag(""),
	} {
		types[reflect.TypeOf(v).String()] = reflect.TypeOf(v)
	}
	for _, v := range []any{time.Duration(0), net.IP{}, netip.Addr{}, netip.AddrPort{}, netip.Prefix{}, big.Int{}, big.Float{}, big.Rat{}, json.Number("")} {
		types[reflect.TypeOf(v).PkgPath()+"."+reflect.TypeOf(v).Name()] = reflect.TypeOf(v)
	}
	return types
})

// builtinOf returns wire.Value for a type from the user's own code, which the command cannot link.
func builtinOf(t *model.Type) reflect.Type {
	return cmp.Or(builtins()[t.String()], reflect.TypeFor[wire.Value]())
}

var kinds = map[model.Kind]reflect.Kind{
	model.Pointer: reflect.Pointer, model.Nullable: reflect.Pointer, model.Slice: reflect.Slice, model.Map: reflect.Map,
}

// responseTypes builds the types that responses are decoded into. It must be replaced when the model changes.
type responseTypes map[*model.Decl]*dynamic.Type

func (ts responseTypes) of(t *model.Type) *dynamic.Type { return ts.nested(t, 0) }

// nested unrolls a slice or map that contains itself, and accepts anything below maxDepth of them.
func (ts responseTypes) nested(t *model.Type, depth int) *dynamic.Type {
	const maxDepth = 64
	switch {
	case depth > maxDepth:
		return ts.of(model.Value)
	case t.Kind == model.Named && t.Decl.Form >= model.Alias:
		return ts.nested(t.Decl.Target, depth+1)
	case t.Kind == model.Builtin, t.Equal(model.Bytes):
		return &dynamic.Type{Go: builtinOf(t)}
	case t.Kind != model.Named:
		return &dynamic.Type{Kind: kinds[t.Kind], Elem: ts.nested(t.Elem, depth+1)}
	case ts[t.Decl] != nil:
		return ts[t.Decl]
	}
	d, built := t.Decl, &dynamic.Type{Name: t.Decl.Name}
	ts[d] = built
	switch d.Form {
	case model.Enum:
		built.Go, built.Known = builtinOf(d.Target), []string{}
		for _, v := range d.Values {
			built.Known = append(built.Known, v.Value)
		}
	default:
		built.Fields = func() (fields []dynamic.Field) {
			for _, f := range d.Fields {
				fields = append(fields, dynamic.Field{Name: f.Name, Type: ts.of(f.Type), Tag: structTag(emit.FieldTags(d, f))})
			}
			name, tags := emit.ExtraField(d)
			return append(fields, dynamic.Field{Name: name, Type: ts.of(d.Target), Tag: structTag(tags)})
		}
	}
	return built
}

func structTag(tags map[string]string) reflect.StructTag {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, key+":"+strconv.Quote(tags[key]))
	}
	return reflect.StructTag(strings.Join(pairs, " "))
}

// requestType returns a type for the params of an operation, or for a part of them. Objects below
// the given depth are wire.Values, which are sent as they are written.
func requestType(t *model.Type, depth int) reflect.Type {
	switch {
	case t == model.Reader:
		return reflect.TypeFor[io.Reader]()
	case t.Kind == model.Builtin, t.Equal(model.Bytes):
		return builtinOf(t)
	case t.Kind == model.Slice:
		return reflect.SliceOf(requestType(t.Elem, 0))
	case t.Kind == model.Map:
		return reflect.MapOf(reflect.TypeFor[string](), requestType(t.Elem, 0))
	case t.Kind != model.Named:
		return reflect.PointerTo(requestType(t.Elem, depth))
	case t.Is(model.Enum):
		return builtinOf(t.Decl.Target)
	case depth == 0 || !t.Is(model.Object) && !t.Is(model.Params):
		return reflect.TypeFor[wire.Value]()
	}
	var fields []reflect.StructField
	for _, f := range t.Decl.Fields {
		fields = append(fields, reflect.StructField{Name: f.Name, Type: requestType(f.Type, depth-1), Tag: structTag(emit.FieldTags(t.Decl, f))})
	}
	if name, tags := emit.ExtraField(t.Decl); name != "" {
		fields = append(fields, reflect.StructField{Name: name, Type: reflect.TypeFor[wire.Extra](), Tag: structTag(tags)})
	}
	return reflect.StructOf(fields)
}
