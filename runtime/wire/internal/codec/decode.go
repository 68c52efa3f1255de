package codec

import (
	"sync"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// decoder reads one document at a time. Its methods that take a type and a dst read the next
// value into dst, which must hold the zero value of that type.
type decoder struct {
	jsonscan.Scanner
	times  *timetext.Rules // nil for the defaults
	source string          // the text that Data is part of, if the input is a RawValue
	blocks blocks
	mapKey string // see mapAccess.move
	unionState
	trialState
	parallelState
	mismatches
	tolerance *Tolerance
	tolerated map[*schema.Field]*toleratedField
	inspect   bool

	// The caches are kept from one document to the next, and hold no decoded values.
	caches  []*typeCache // by schema.Type.ID
	toClear []*typeCache // the caches that refer to the input or have a large buffer
}

// typeCache is what a decoder remembers about one type.
type typeCache struct {
	keyOrder *jsonscan.KeyOrder // of an object's declared fields
	// unknownKeys predicts the order of an object's undeclared fields, within one document.
	unknownKeys      []unknownKey
	lastUnknownCount int // how many undeclared fields the last object with any had

	block      itemBlock
	spareItems layout.Slice // a zeroed buffer for the items of a slice
	mover      layout.SliceMover
	access     mapAccess
	spareValue unsafe.Pointer // a zero value of the type, or of a map's element; see borrow
	willClear  bool           // the cache is listed in decoder.toClear
}

// Decoders are pooled because a stream has a document for each item, and so does a loop over
// wire.Values. Such small documents would otherwise rebuild the caches each time.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(o Options) *decoder {
	d := decoders.Get().(*decoder)
	d.Limit, d.tolerance, d.inspect = o.MaxDepth, o.Tolerance, o.Inspect
	if rules := (timetext.Rules{Zone: o.Location, OData: o.ODataDates}); rules == (timetext.Rules{}) {
		d.times = nil
	} else if d.times == nil || *d.times != rules {
		d.times = new(rules)
	}
	return d
}

// release drops every reference to the input and the result, and returns d to the pool. Callers do
// not defer it: if a user's UnmarshalJSON panics, the decoder must not be reused.
func (d *decoder) release() {
	d.endDocument()
	d.blocks, d.tolerance = blocks{}, nil
	decoders.Put(d)
}

// endDocument drops every reference to the input.
func (d *decoder) endDocument() {
	d.Reset(nil)
	d.mismatches, d.tolerated, d.mapKey = mismatches{}, nil, ""
	d.source, d.trialState, d.parallelState = "", trialState{}, parallelState{}
	d.reset()
	for _, c := range d.toClear {
		clear(c.unknownKeys)
		c.unknownKeys, c.lastUnknownCount, c.spareItems, c.willClear = c.unknownKeys[:0], 0, layout.Slice{}, false
		c.block = itemBlock{}
	}
	d.toClear = d.toClear[:0]
}

func (d *decoder) clearOnRelease(c *typeCache) {
	if !c.willClear {
		c.willClear, d.toClear = true, append(d.toClear, c)
	}
}

func (d *decoder) cache(t *schema.Type) *typeCache {
	if t.ID < len(d.caches) && d.caches[t.ID] != nil {
		return d.caches[t.ID]
	}
	return d.addCache(t)
}

func (d *decoder) addCache(t *schema.Type) *typeCache {
	c := new(typeCache)
	switch t.Kind {
	case schema.Object:
		fields := t.Model().Fields
		keys := make([]string, len(fields))
		for i := range fields {
			keys[i] = fields[i].Key
		}
		c.keyOrder = jsonscan.NewKeyOrder(keys)
	case schema.Map:
		c.access = accessMap(t)
	case schema.Slice:
		c.mover = layout.NewSliceMover(t.Go)
	}
	if t.ID >= len(d.caches) {
		d.caches = append(d.caches, make([]*typeCache, t.ID+1-len(d.caches))...)
	}
	d.caches[t.ID] = c
	return c
}

// borrow returns a zero value of t. When the caller is done, it may zero the value and store it
// as spareValue.
func (c *typeCache) borrow(t *schema.Type) (value unsafe.Pointer) {
	if value, c.spareValue = c.spareValue, nil; value == nil {
		return layout.New(t)
	}
	return value
}

// position is a place in the input that a decoder can return to.
type position struct{ offset, depth int }

func (d *decoder) here() position   { return position{d.Pos, d.Depth} }
func (d *decoder) seek(to position) { d.Pos, d.Depth = to.offset, to.depth }
func (d *decoder) inputLeft() int   { return len(d.Data) - d.Pos }

// inputExpected assumes that a stream goes on for as long as it has so far.
func (d *decoder) inputExpected() int { return d.inputLeft() + d.blocks.streamed }

// copyString copies text out of the input.
func (d *decoder) copyString(text []byte) string { return d.blocks.string(text, d.inputExpected()) }

func (d *decoder) value(t *schema.Type, dst unsafe.Pointer) *pathError {
	first := d.Peek()
	if t.Plain.Kind <= schema.Time && d.takePlain(t.Plain, dst) || t.Kind == schema.Union && d.takePlainVariant(first, t, dst) {
		return nil
	}
	return d.valueStarting(first, t, dst)
}

// valueStarting is like value, for a caller that has already peeked at the first byte.
func (d *decoder) valueStarting(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	if first == 'n' && t.Kind != schema.Value && t.Kind != schema.Custom {
		return d.null(t, dst)
	}
	switch t.Kind {
	case schema.String:
		text, failure := d.scalarText(first)
		*(*string)(dst) = d.copyString(text)
		return failure
	case schema.Bool:
		return d.boolean(first, (*bool)(dst))
	case schema.Int, schema.Uint, schema.Float, schema.Decimal:
		return d.number(first, t, dst)
	case schema.Time, schema.Date, schema.Bytes:
		return d.formattedString(first, t, dst)
	case schema.Value:
		return d.raw((**RawValue)(dst))
	case schema.Pointer, schema.Nullable:
		return d.pointer(first, t, (*unsafe.Pointer)(dst))
	case schema.Custom:
		return d.custom(t, dst)
	}
	if d.trials > 0 && jsonscan.KindOf(first).IsNested() && isRemembered(t, d.Depth) {
		return d.readOnce(first, t, dst)
	}
	return d.container(first, t, dst)
}

// container reads a type that holds other values.
func (d *decoder) container(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	switch t.Kind {
	case schema.Object:
		return d.object(first, t, dst)
	case schema.Map:
		return d.mapEntries(first, t, dst)
	case schema.Union:
		return d.union(t, dst)
	default:
		return d.array(first, t, dst)
	}
}

func (d *decoder) null(t *schema.Type, dst unsafe.Pointer) *pathError {
	if t.Kind == schema.Nullable {
		(*layout.Nullable)(dst).Null = true
	} else if !t.IsNilable {
		return d.wrongKind("a value")
	}
	return d.check(d.Word("null"))
}

func (d *decoder) pointer(first byte, t *schema.Type, dst *unsafe.Pointer) *pathError {
	elem := t.Elem
	switch elem.Kind {
	case schema.Object:
		return d.objectPointer(first, t, dst)
	case schema.String:
		text, failure := d.scalarText(first)
		*(*string)(point(unsafe.Pointer(dst), d.blocks.strings.place(len(text), d))) = d.copyString(text)
		return failure
	case schema.Bool, schema.Int, schema.Uint, schema.Float:
		*dst = unsafe.Pointer(d.blocks.words.next(d))
	case schema.Time:
		*dst = unsafe.Pointer(d.blocks.times.next(d))
	default:
		*dst = layout.New(elem)
	}
	return d.valueStarting(first, elem, *dst)
}

// field reads a field of an object or an item of a tuple. In an optional one, null and sometimes
// "" mean absent. In a required slice or map that is not nullable, null means empty.
func (d *decoder) field(f *schema.Field, dst unsafe.Pointer) *pathError {
	t, first := f.Type, d.Peek()
	switch {
	case first == 'n' && t.Kind != schema.Nullable && t.Kind != schema.Value:
		switch {
		case !f.Required || f.NilIsNull:
		case t.Kind == schema.Map:
			accessMap(t).create(dst)
		case t.IsCollection():
			*(*layout.Slice)(dst) = layout.EmptySlice
		default:
			return d.value(t, dst)
		}
		return d.check(d.Word("null"))
	case first == '"' && f.EmptyIsAbsent && d.Take(`""`):
		return nil
	}
	return d.valueStarting(first, t, dst)
}
