// Package wire holds the value types of generated clients: [Nullable], [Value], [Extra], [Date],
// [Decimal], [File] and [Event]. It also turns models and parameters into HTTP messages and back,
// through the packages under wire/internal. Of the rest of the runtime it imports only edm.
//
// Generated code has no logic. It describes itself in struct tags, which this package reads once
// for each type. The rest of this comment defines those tags, and only the generator needs it.
//
// A tag is a comma-separated list. In names and option values, "%", ",", "|" and the bytes that a
// struct tag cannot hold are percent-encoded. The only exception is the name in a json tag.
//
// # Objects
//
// An object is a struct with a field tagged wire:"extra", a map that keeps the undeclared fields.
// The option closed means that the spec allows none. They are still kept, but make the object a
// worse match as a union's variant. With required=A|B, the map must hold those keys in both
// requests and responses.
//
//	type Tag struct {
//		ID    string                `json:"id" wire:"readonly"`
//		Note  wire.Nullable[string] `json:"note,omitzero"`
//		Unit  *string               `json:"unit,omitzero"`
//		Extra wire.Extra            `json:"-" wire:"extra"`
//	}
//
// A field is required unless it has omitzero. These are the options of its wire tag:
//
//	name=N     the field's name, if a json tag cannot express it; the json tag is then "-"
//	optional   omitzero, for a field that uses name=
//	nullable   a required slice or map that is sent as null, rather than empty, when it is nil
//	readonly   the field is left out of requests
//	writeonly  the field may be missing from a response even if it is required
//	const=J    the only allowed value, as JSON; a request fills it in when the field is unset,
//	           if the field is required or the value is a string
//	default=J  what a request sends when the field is unset, such as a subtype's discriminator
//	string     the numbers in this field, at any depth, are sent as JSON strings
//	edm=T      the field's type in OData, which decides how a request writes times, floats and
//	           bytes; T:7 adds the precision of a time, and DateTime:date marks a date
//	xml=N      the name in XML, if it differs; p:N adds a prefix, and #text is the element's text
//	xmlns=URI  the XML namespace
//	attr       the field is an XML attribute
//	wrap=N     the XML elements of this list are inside an element named N
//
// # Unions
//
// A union is a struct with a field tagged wire:"unknown", which keeps a value that matches no
// variant. A variant is a pointer, a slice or a map.
//
//	type Alarm struct {
//		LimitAlarm *LimitAlarm `wire:"variant,when=limit|LimitAlarm"`
//		Unknown    wire.Value  `wire:"unknown,by=kind"`
//	}
//
//	by=N       on the unknown field: the name of the discriminator
//	any        on the unknown field: several object variants may be sent as one object
//	when=A|B   the discriminator values that select this variant; a request fills in the first
//	           when the discriminator is unset
//	fallback   the variant for a discriminator that is absent or that no variant lists
//	string     as for an object's field
//
// # Tuples
//
// A tuple is a struct with a field tagged wire:"rest", a slice that keeps the items after the
// declared ones. Its other fields are the items, in order. Each is tagged wire:"item", and may have
// the options optional, nullable and string.
//
// # Enums
//
// An enum is a string or number type with a method Known() bool. Any value is read and sent.
// Known only helps to choose among the variants of a union.
//
// # Parameters
//
// The inputs of an operation are the fields of one struct, each tagged path, query, header, cookie
// or body. The tag starts with the parameter's name, or with the media type of a body.
//
//	type UpdateTagParams struct {
//		ID     string   `path:"id"`
//		Fields []string `query:"fields,noexplode"`
//		Body   TagPatch `body:"application/json,required"`
//	}
//
//	required     a request without it is an error; implied for a path
//	style=S      simple, label, matrix, form, spaceDelimited, pipeDelimited, tabDelimited,
//	             deepObject or cookie, if it is not the location's default
//	explode      or noexplode, if it is not the style's default
//	inner=S      the style that joins the items of a list inside a list
//	reserved     reserved characters are sent as they are (allowReserved)
//	encoded      like reserved, for a value that the caller has encoded: a "+" is kept in a
//	             query, and a path value may start with "/"
//	json         the value is sent as JSON text
//	whole        the field is the entire query string
//	quoted       the path value is inside an OData string literal, so ' is doubled
//	edm=T        the value is sent as an OData literal of that type, such as guid'...' or 5L
//	const=J      as for an object's field
//	string       as for an object's field
//	idempotency  the header holds an idempotency key, which is generated when it is unset
//	nullable     the JSON body is sent as null when it is unset
//
// A body's tag also names its format, unless that is JSON: form, multipart, text, binary (an
// io.Reader), lines (a slice, sent as one JSON value per line) or xml. An XML body takes root=N or
// root=p:N, xmlns=URI, and xml=N for the items of a root that is a list. If there are several body
// fields, the first is sent unless another is set.
//
// A form body, a multipart body or a whole query may have a second tag, encoding. It has an entry
// for each field that departs from the defaults, separated by "|". An entry is the field's name,
// followed by style=, explode, noexplode, reserved, json or type= (the media type of a part).
//
//	Body Upload `body:"multipart/form-data,multipart" encoding:"curve,type=text/csv|tags,noexplode"`
//
// The declared headers of a response are a struct with the same header tags.
package wire
