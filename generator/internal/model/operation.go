package model

// Operation is one method of the client.
type Operation struct {
	Symbol
	// Descriptor is the variable that describes the operation to the runtime.
	Descriptor Symbol
	Doc        string
	Deprecated bool
	// ID is the operationId, if there is one.
	ID string
	// Tag chooses the file.
	Tag string

	Method, Path string
	// Root, if set, is the path of the operation's own server. It takes the place of
	// the client's Root at the end of the base URL.
	Root string
	// Server, if set, is the URL of the operation's own server on another host.
	Server      string
	Security    Security
	HealthCheck bool
	Idempotent  bool
	Rules       []Rule
	// ErrorField is the path of a member that turns a success into an error.
	ErrorField []string
	Paging     *Paging
	// LooksPaged marks an operation that has signs of paging, but too few for a rule.
	LooksPaged bool

	Media  Media
	Params *Decl
	// Result is nil for an operation that returns only an error.
	Result    *Type
	Responses []Response
	// Headers holds the declared headers of the successes, if there are any.
	Headers *Decl
}

// Response is what one status, range or "default" answers.
type Response struct {
	Status  string
	Success bool
	// Media is empty for an answer without content.
	Media  string
	Format Format
	// Nullable allows the content of a success to be null.
	Nullable bool
	// Envelope allows it to come inside the {"d": ...} of OData version 2.
	Envelope bool
	// Body is the type of an error's content.
	Body *Type
	// Field takes the content, where the result is a struct with one for each status.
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

// Location is where an input travels.
type Location string

// The locations, which are also the keys of their struct tags.
const (
	InPath   Location = "path"
	InQuery  Location = "query"
	InHeader Location = "header"
	InCookie Location = "cookie"
	InBody   Location = "body"
)

// Style is how a parameter or a member of a form is spelled. The zero value is
// the default of its location.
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
	// Whole is the entire query string, and Quoted is inside an OData string literal.
	Whole, Quoted  bool
	IdempotencyKey bool

	Format    Format
	Encodings []Encoding
}

// Encoding is how one member of a form or multipart body departs from the defaults.
type Encoding struct {
	Member string
	Style
	Media string
}

// Media are the media types, as they are declared, of an operation's field Body and
// of its own method's result. Those of its other fields and methods are in their keys.
type Media struct{ Body, Result string }
