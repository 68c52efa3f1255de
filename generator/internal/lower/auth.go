package lower

import (
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// credentials adds an option for each auth scheme, and sets the client's default security.
func (l *lowerer) credentials() {
	l.schemes = map[string]*model.Credential{}
	var keys []*model.Credential
	for _, name := range sortedKeys(l.doc.Components.SecuritySchemes) {
		s := l.doc.Components.SecuritySchemes[name].Value
		c := credential(s, name)
		if c == nil {
			l.schemes[name] = nil
			if s.Type != "mutualTLS" {
				l.report.Warnf(l.doc.PlaceOf(s.Extensions).Position(),
					"security scheme %q is not supported and gets no option; send its header with source.WithHeader", name)
			}
			continue
		}
		if l.schemes[name] = c; c.Kind == model.Negotiate {
			l.client.HasNegotiateAuth = true
			continue
		}
		c.Key, c.Doc = "security "+c.ID(), s.Description
		if l.addCredential(c) && c.Param != "" {
			keys = append(keys, c)
		}
		if flow := clientCredentialsFlow(l.doc.PlaceOf(s.Extensions).Node); flow != nil && c.Kind == model.Bearer {
			l.addCredential(&model.Credential{
				Symbol: model.Symbol{Key: "security " + string(model.ClientCredentials), Words: "With Client Credentials"},
				Kind:   model.ClientCredentials, TokenURL: flow.Get("tokenUrl").String(), Doc: s.Description,
			})
		}
	}
	if len(keys) == 1 {
		keys[0].Words = "With API Key"
	}
	if len(l.doc.Security) > 0 {
		l.client.Security = l.security(l.doc.Security, &spec.Place{Node: l.doc.Root.Get("security")})
	}
}

// addCredential adds c to the client and returns true, unless an equivalent credential is there.
func (l *lowerer) addCredential(c *model.Credential) bool {
	if l.keyCounts[c.Key]++; l.keyCounts[c.Key] > 1 {
		return false
	}
	l.client.Credentials = append(l.client.Credentials, c)
	return true
}

// clientCredentialsFlow reads the scheme as it is written in the file, because package spec drops
// OAuth flows from the document. In Swagger 2.0 a scheme has a single flow, written inline.
func clientCredentialsFlow(scheme *tree.Node) *tree.Node {
	if scheme.Get("flow").String() == "application" {
		return scheme
	}
	return scheme.Get("flows").Get("clientCredentials")
}

func credential(s *openapi3.SecurityScheme, name string) *model.Credential {
	kind, in := strings.ToLower(s.Type), model.CredentialKind(strings.ToLower(s.In))
	if kind == "http" {
		kind = strings.ToLower(s.Scheme)
	}
	switch keySymbol := (model.Symbol{Words: "With " + name, Qualifier: "Key"}); {
	case kind == "basic":
		return &model.Credential{Symbol: model.Symbol{Words: "With Basic Auth"}, Kind: model.Basic}
	case kind == "bearer" || kind == "oauth2" || kind == "openidconnect":
		return &model.Credential{Symbol: model.Symbol{Words: "With Bearer Token"}, Kind: model.Bearer}
	case kind == "negotiate" || kind == "ntlm" || kind == "kerberos":
		return &model.Credential{Kind: model.Negotiate}
	case kind != "apikey" || s.Name == "":
		return nil
	case in == model.HeaderKey || in == "":
		return &model.Credential{Symbol: keySymbol, Kind: model.HeaderKey, Param: http.CanonicalHeaderKey(s.Name)}
	case in == model.QueryKey || in == model.CookieKey:
		return &model.Credential{Symbol: keySymbol, Kind: in, Param: s.Name}
	}
	return nil
}

// security converts security requirements. If they name only unsupported schemes it returns nil,
// which makes the runtime send whatever credentials the user has given.
func (l *lowerer) security(requirements openapi3.SecurityRequirements, at *spec.Place) model.Security {
	out := model.Security{}
	unusable := false
	for _, requirement := range requirements {
		var ids []string
		for _, name := range sortedKeys(requirement) {
			c, declared := l.schemes[name]
			if !declared {
				l.report.Warnf(at.Position(), "security scheme %q is not declared; it is ignored", name)
			}
			if c == nil {
				unusable = true
			} else if !slices.Contains(ids, c.ID()) {
				ids = append(ids, c.ID())
			}
		}
		if ids != nil && !slices.ContainsFunc(out, func(o []string) bool { return slices.Equal(o, ids) }) {
			out = append(out, ids)
		}
	}
	if len(out) == 0 && unusable {
		return nil
	}
	return out
}
