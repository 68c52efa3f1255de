package model

import "slices"

// Operation is one method of the client.
type Operation struct {
	Symbol
	// Descriptor is the variable that describes the operation to the runtime.
	Descriptor Symbol
	Doc        string
	Deprecated bool
	// ID is the operationId, if there is one.
	ID string
	// Tag is the operation's first tag, which decides the file that holds the method.
	Tag string

	Method, Path string
	// Root, if set, is the path of the operation's own server. It replaces the client's Root at the
	// end of the base URL.
	Root string
	// Server, if set, is the URL of the operation's own server on another host.
	Server   string
	Security Security
	// Anonymous marks an operation whose security requirements also allow no credentials at all.
	Anonymous   bool
	HealthCheck bool
	Idempotent  bool
	Rules       []Rule
	// ErrorField is the path of a response field that, when set, turns a success into an error.
	ErrorField []string
	Paging     *Paging
	// LooksPaged marks an operation that seems to be paged, but for which no rule was found.
	LooksPaged bool

	Media  Media
	Params *Decl
	// Result is nil for an operation that returns only an error.
	Result    *Type
	Responses []Response
	// Statuses are all that the spec declares. Responses leaves out most errors that have no body.
	Statuses []string
	// Headers holds the headers that the success responses declare, or is nil.
	Headers *Decl
}

// NeedsInput reports whether the operation has a required parameter or body.
func (op *Operation) NeedsInput() bool {
	return slices.ContainsFunc(op.Params.Fields, func(f *Field) bool { return f.Required })
}

// HealthCheck returns the first health check that the runtime can call by itself, or nil.
func (c *Client) HealthCheck() *Operation {
	for _, op := range c.Operations {
		if op.HealthCheck && !op.NeedsInput() && (op.Result == nil || op.Result.Kind != Stream) {
			return op
		}
	}
	return nil
}

// Response describes the response for one status code, one range such as 4XX, or "default".
type Response struct {
	Status  string
	Success bool
	// Media is empty for a response without content.
	Media  string
	Format Format
	// Nullable allows the content of a success to be null.
	Nullable bool
	// Optional allows a success to have no content.
	Optional bool
	// Envelope allows the content to be wrapped in the {"d": ...} of OData version 2.
	Envelope bool
	// Wrapper names the field in which an OData function may put its result.
	Wrapper string
	// Body is the type of an error's content.
	Body *Type
	// Field receives the content if the result is a struct with one field for each status.
	Field *Field
}

// Format is how a body is written.
type Format string

// The formats, as the runtime names them.
const (
	JSON      Format = "JSON"
	Text      Format = "Text"
	XML       Format = "XML"
	Form      Format = "Form"
	Multipart Format = "Multipart"
	Binary    Format = "Binary"
	Lines     Format = "Lines"
	Events    Format = "Events"
)

// Location is the part of a request that carries an input.
type Location string

// The locations, which are also the keys of their struct tags.
const (
	InPath   Location = "path"
	InQuery  Location = "query"
	InHeader Location = "header"
	InCookie Location = "cookie"
	InBody   Location = "body"
)

// Style is how a parameter or form field is serialized. The zero value is its location's default.
type Style struct {
	Name     string
	Explode  *bool
	Reserved bool
	// Encoded says that the caller's value is percent-encoded already.
	Encoded bool
	// Inner is the style of the lists inside a list, in Swagger 2.0.
	Inner string
	// JSON sends the value as JSON text.
	JSON bool
}

// Input holds what only a parameter, a body or a response header has.
type Input struct {
	In Location
	Style
	// WholeQuery marks a parameter that is the entire query string. Quoted marks a path parameter
	// inside an OData string literal, as in Logs('{id}').
	WholeQuery, Quoted bool
	IdempotencyKey     bool
	// Examples are values for a required input from the spec, as JSON, for sturdy probe.
	Examples []string

	Format    Format
	Encodings []Encoding
}

// Encoding is how one property of a form or multipart body differs from the defaults.
type Encoding struct {
	Property string
	Style
	Media string
}

// Media holds the declared media types of an operation's Body field and of its result. Further body
// fields, and methods such as ListAsCSV, have their media types in their keys.
type Media struct{ Body, Result string }
