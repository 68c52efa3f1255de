package lower

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// source lowers what the description says of the source as a whole.
func (l *lowerer) source() {
	info := l.doc.Root.Get("info")
	l.client.Title, l.client.Doc = info.Get("title").String(), info.Get("description").String()
	for _, s := range l.doc.Servers {
		server := model.Server{URL: s.URL, Description: s.Description}
		for _, name := range sortedKeys(s.Variables) {
			v := s.Variables[name]
			server.Variables = append(server.Variables, model.ServerVariable{Name: name, Default: v.Default, Enum: slices.Sorted(slices.Values(v.Enum))})
		}
		l.client.Servers = append(l.client.Servers, server)
	}
	if len(l.doc.Servers) > 0 {
		l.client.Root = strings.TrimRight(serverURL(l.doc.Servers[0]).EscapedPath(), "/")
	}
	l.connection()
	l.onlyServer = sync.OnceValue(l.findOnlyServer)
	l.recognizeOData()
	l.credentials()
	if len(l.doc.Security) > 0 {
		l.client.Security = l.security(l.doc.Security, &spec.Place{Node: l.doc.Root.Get("security")})
	}
}

func (l *lowerer) credentials() {
	l.schemes = map[string]*model.Credential{}
	var keys []*model.Credential
	for _, name := range sortedKeys(l.doc.Components.SecuritySchemes) {
		s := l.doc.Components.SecuritySchemes[name].Value
		c := credential(s, name)
		if c == nil {
			l.schemes[name] = nil
			if s.Type != "mutualTLS" {
				l.report.Warnf(l.doc.PlaceOf(s.Extensions).Position(), "security scheme %q gets no option, as sturdy cannot sign in that way; send its header with source.WithHeader", name)
			}
			continue
		}
		if l.schemes[name] = c; c.Kind == model.Negotiate {
			l.client.Negotiates = true
			continue
		}
		c.Key, c.Doc = "security "+c.ID(), s.Description
		if l.offer(c) && c.Param != "" {
			keys = append(keys, c)
		}
		if flow := clientCredentialsFlow(l.doc.PlaceOf(s.Extensions).Node); flow != nil && c.Kind == model.Bearer {
			l.offer(&model.Credential{
				Symbol: model.Symbol{Key: "security " + string(model.ClientCredentials), Words: "With Client Credentials"},
				Kind:   model.ClientCredentials, TokenURL: flow.Get("tokenUrl").String(), Doc: s.Description,
			})
		}
	}
	if len(keys) == 1 {
		keys[0].Words = "With API Key"
	}
}

// offer gives a credential an option, unless one like it has one.
func (l *lowerer) offer(c *model.Credential) bool {
	if l.keys[c.Key]++; l.keys[c.Key] > 1 {
		return false
	}
	l.client.Credentials = append(l.client.Credentials, c)
	return true
}

// clientCredentialsFlow reads a scheme as it was written, since the flows do not
// survive cleaning. In Swagger 2.0 the scheme is its one flow.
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
	switch {
	case kind == "basic":
		return &model.Credential{Symbol: model.Symbol{Words: "With Basic Auth"}, Kind: model.Basic}
	case kind == "bearer" || kind == "oauth2" || kind == "openidconnect":
		return &model.Credential{Symbol: model.Symbol{Words: "With Bearer Token"}, Kind: model.Bearer}
	case kind == "negotiate" || kind == "ntlm" || kind == "kerberos":
		return &model.Credential{Kind: model.Negotiate}
	case kind != "apikey" || s.Name == "":
		return nil
	}
	c := &model.Credential{Symbol: model.Symbol{Words: "With " + name, Qualifier: "Key"}, Kind: cmp.Or(in, model.HeaderKey), Param: s.Name}
	switch c.Kind {
	case model.HeaderKey:
		c.Param = http.CanonicalHeaderKey(s.Name)
	case model.QueryKey, model.CookieKey:
	default:
		return nil
	}
	return c
}

// security returns nil, which lets every given credential through, for a list that
// names only schemes without an option.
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
