package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// SchemeIDs returns the runtime's names for the auth schemes that the spec declares.
func SchemeIDs(c *model.Client) []string {
	var ids []string
	for _, credential := range c.Credentials {
		if !slices.Contains(ids, credential.ID()) {
			ids = append(ids, credential.ID())
		}
	}
	if c.HasNegotiateAuth {
		ids = append(ids, string(model.Negotiate))
	}
	return ids
}

func negotiateDoc(c *model.Client) string {
	if !c.HasNegotiateAuth {
		return ""
	}
	return "The source authenticates with Kerberos or NTLM. Pass source.WithAuth(kerberos.Password(realm, user, password)) or " +
		"source.WithAuth(ntlm.Password(user, password)), from the packages under " + authPackage + "."
}

var apiKeyFuncs = map[model.CredentialKind]string{model.HeaderKey: "HeaderKey", model.QueryKey: "QueryKey", model.CookieKey: "CookieKey"}

func writeAuthOption(f *jen.File, c *model.Credential) {
	names, doc := []jen.Code{jen.Id("key")}, " sends an API key in the "+string(c.Kind)+" as "+c.Param+"."
	var variadic, call *jen.Statement
	switch c.Kind {
	case model.Basic:
		names, doc = []jen.Code{jen.Id("user"), jen.Id("password")}, " uses HTTP basic authentication."
		call = jen.Qual(authPackage, "Basic").Call(names...)
	case model.Bearer:
		names, doc = []jen.Code{jen.Id("token")}, " sends a bearer token."
		call = jen.Qual(authPackage, "Bearer").Call(names...)
	case model.ClientCredentials:
		names = []jen.Code{jen.Id("tokenURL"), jen.Id("clientID"), jen.Id("secret")}
		doc = " authenticates with OAuth 2 tokens from tokenURL, and renews them."
		if c.TokenURL != "" {
			doc += " The spec's token URL is " + c.TokenURL + ", which is used only if you pass it."
		}
		variadic = jen.Id("scopes").Op("...").String()
		endpoint := jen.Qual(authPackage, "TokenEndpoint").Values(keyValue("URL", names[0]), keyValue("Scopes", jen.Id("scopes")))
		call = jen.Qual(authPackage, "ClientCredentials").Call(endpoint, names[1], names[2])
	default:
		call = jen.Qual(authPackage, apiKeyFuncs[c.Kind]).Call(jen.Lit(c.Param), names[0])
	}
	f.Line()
	writeComment(f.Group, false, c.Name+doc, c.Doc)
	f.Func().Id(c.Name).Params(jen.List(names...).String(), variadic).Qual(sourcePackage, "Option").Block(
		jen.Return(jen.Qual(sourcePackage, "WithAuth").Call(call)),
	)
}
