// Package model is the plain data that describes a client. lower fills it in,
// naming gives its symbols their Go names, and emit writes it out. It knows
// neither OpenAPI nor jennifer.
package model

import (
	"strings"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// Client is one generated package.
type Client struct {
	Package string
	Title   string
	Doc     string
	Servers []Server
	// Root is the path of the first server.
	Root string
	// Connection holds the source's default limits.
	Connection resilience.Settings
	// Rules classify the responses that no rule of their operation has matched.
	Rules []Rule
	// RequestedWith sends X-Requested-With with each write.
	RequestedWith bool
	// ErrorField applies to the operations that have none of their own.
	ErrorField []string
	// ODataDates sends times in bodies as /Date(milliseconds)/.
	ODataDates bool
	// ODataV4 marks the JSON bodies that quote a number as IEEE754Compatible.
	ODataV4     bool
	Credentials []*Credential
	// Negotiates is set if the description declares Kerberos or NTLM. Those get no
	// option, which would link their libraries into every user of the client.
	Negotiates bool
	// Security applies to the operations that have none of their own.
	Security   Security
	Operations []*Operation
	Types      []*Decl

	// Structured counts the schemas that declare a structure, and Raw those among
	// them that have no faithful Go type and became raw JSON.
	Structured, Raw int
}

// Symbol is something that gets a Go name.
type Symbol struct {
	// Key is its place in the description, unique within its scope.
	Key string
	// Base, if set, has a name that this one's begins with.
	Base *Symbol
	// Words are the description's text that the name is made from.
	Words string
	// Qualifier is added to the name if that is taken.
	Qualifier string
	// Fixed is the name that x-go-name asks for.
	Fixed string
	// Name is set by naming.
	Name string
}

// Server is a base URL that the description offers.
type Server struct {
	URL, Description string
	Variables        []ServerVariable
}

// ServerVariable is a placeholder in a server's URL.
type ServerVariable struct {
	Name, Default string
	Enum          []string
}

// CredentialKind is how a credential travels.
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

// Credential is an option that signs requests in. Schemes that look the same on
// the wire share one.
type Credential struct {
	Symbol
	Kind CredentialKind
	// Param names the header, query parameter or cookie of an API key.
	Param string
	// TokenURL is the description's, which is shown and never called.
	TokenURL string
	Doc      string
}

// ID is how the runtime knows the credential.
func (c *Credential) ID() string {
	if c.Kind == ClientCredentials {
		return string(Bearer)
	}
	if c.Param == "" {
		return string(c.Kind)
	}
	return string(c.Kind) + ":" + c.Param
}

// Security lists alternatives, each a list of credential IDs that go together.
// Nil says nothing; empty says that no credentials are sent.
type Security [][]string

// ShortPlace is a symbol's key as the configuration may spell it: Tag.unit for
// schemas/Tag.unit.
func ShortPlace(key string) string { return strings.TrimPrefix(key, "schemas/") }
