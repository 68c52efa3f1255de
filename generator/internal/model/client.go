// Package model is the plain data that describes a client. Package lower fills it in, naming gives
// its symbols their Go names, and emit writes it out. It imports only the standard library.
package model

import (
	"slices"
	"strings"
)

// Client is one generated package.
type Client struct {
	Package string
	Title   string
	Doc     string
	Servers []Server
	// Root is the path of the first server.
	Root string
	// Limits are the connection's defaults, in the order of the fields of resilience.Settings.
	Limits []Limit
	// Rules classify the responses that no rule of their operation has matched.
	Rules []Rule
	// RequestedWith sends X-Requested-With with each write.
	RequestedWith bool
	// ErrorField is the default for [Operation.ErrorField].
	ErrorField []string
	// ODataDates sends times in bodies as /Date(milliseconds)/.
	ODataDates bool
	// ODataV4 adds IEEE754Compatible=true to the media type of a JSON body that quotes a number.
	ODataV4 bool
	// ODataMetadata marks a client that is generated from $metadata.
	ODataMetadata bool
	// HasBatch gives the client the method NewBatch. It is set by naming.
	HasBatch    bool
	Credentials []*Credential
	// HasNegotiateAuth is set if the spec declares Kerberos or NTLM. These get no generated option,
	// because it would link their libraries into every program that uses the client.
	HasNegotiateAuth bool
	// Security is the default for [Operation.Security].
	Security   Security
	Operations []*Operation
	Types      []*Decl

	// Structured counts the schemas that declare an object, a list or a union. Raw counts how many
	// of them no Go type can represent, and so became raw JSON.
	Structured, Raw int
}

// IsOData reports whether the source is an OData service.
func (c *Client) IsOData() bool { return c.ODataDates || c.ODataV4 }

// HasProperties reports whether any type has the form [Properties].
func (c *Client) HasProperties() bool {
	return slices.ContainsFunc(c.Types, func(d *Decl) bool { return d.Form == Properties })
}

// Limit is the default of one setting of the connection.
type Limit struct {
	// Field is the setting's Go name in resilience.Settings, and Key is its JSON name.
	Field, Key string
	Value      any // an int, a float64 or a bool
}

// Symbol is anything that gets a Go name: a type, field, constant, method, function or variable.
type Symbol struct {
	// Key is the symbol's place in the spec, such as schemas/Tag.unit. It is unique in its scope.
	Key string
	// Base, if set, is the symbol whose name is the prefix of this symbol's name.
	Base *Symbol
	// Words is the text from the spec that the name is made from.
	Words string
	// Qualifier is appended to the name if another symbol already has that name.
	Qualifier string
	// Requested is the name that x-go-name asks for.
	Requested string
	// Name is set by naming.
	Name string
}

// Server is a base URL that the spec lists.
type Server struct {
	URL, Description string
	Variables        []ServerVariable
}

// ServerVariable is a placeholder in a server's URL.
type ServerVariable struct {
	Name, Default string
	Enum          []string
}

// CredentialKind is how a credential is sent.
type CredentialKind string

// The kinds of credential. The last three are API keys.
const (
	Basic             CredentialKind = "basic"
	Bearer            CredentialKind = "bearer"
	ClientCredentials CredentialKind = "client-credentials"
	Negotiate         CredentialKind = "negotiate"
	HeaderKey         CredentialKind = "header"
	QueryKey          CredentialKind = "query"
	CookieKey         CredentialKind = "cookie"
)

// Credential is a generated option that authenticates requests, such as WithBasicAuth. Auth schemes
// that look the same on the wire share one Credential.
type Credential struct {
	Symbol
	Kind CredentialKind
	// Param names the header, query parameter or cookie of an API key.
	Param string
	// TokenURL comes from the spec. It appears in a comment, and the client never calls it.
	TokenURL string
	Doc      string
}

// ID returns the runtime's name for the credential, such as "basic" or "header:X-Api-Key".
func (c *Credential) ID() string {
	if c.Kind == ClientCredentials {
		return string(Bearer)
	}
	if c.Param == "" {
		return string(c.Kind)
	}
	return string(c.Kind) + ":" + c.Param
}

// Security lists alternatives, each a list of credential IDs that are sent together. Nil means that
// the spec does not say; empty means that no credentials are sent.
type Security [][]string

// ShortPlace shortens a symbol's key as sturdy.yaml may: schemas/Tag.unit becomes Tag.unit.
func ShortPlace(key string) string { return strings.TrimPrefix(key, "schemas/") }
