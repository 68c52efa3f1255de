package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func schemeIDs(c *model.Client) []string {
	var ids []string
	for _, credential := range c.Credentials {
		if !slices.Contains(ids, credential.ID()) {
			ids = append(ids, credential.ID())
		}
	}
	if c.Negotiates {
		ids = append(ids, string(model.Negotiate))
	}
	return ids
}

func negotiateDoc(c *model.Client) string {
	if !c.Negotiates {
		return ""
	}
	return "The source signs in by Kerberos or NTLM. Pass source.WithAuth(kerberos.Password(realm, user, password)) or " +
		"source.WithAuth(ntlm.Password(user, password)), from the packages below " + authPackage + "."
}

func option(f *jen.File, c *model.Credential) {
	names, does := []jen.Code{jen.Id("key")}, " sends an API key in the "+string(c.Kind)+" as "+c.Param+"."
	var more, call *jen.Statement
	switch c.Kind {
	case model.Basic:
		names, does = []jen.Code{jen.Id("user"), jen.Id("password")}, " signs in with HTTP basic authentication."
		call = jen.Qual(authPackage, "Basic").Call(names...)
	case model.Bearer:
		names, does = []jen.Code{jen.Id("token")}, " sends a bearer token."
		call = jen.Qual(authPackage, "Bearer").Call(names...)
	case model.ClientCredentials:
		names, does = []jen.Code{jen.Id("tokenURL"), jen.Id("clientID"), jen.Id("secret")}, " signs in with OAuth 2 tokens from tokenURL, and renews them."
		if c.TokenURL != "" {
			does += " The description names " + c.TokenURL + ", which is used only if you pass it."
		}
		more = jen.Id("scopes").Op("...").String()
		endpoint := jen.Qual(authPackage, "TokenEndpoint").Values(entry("URL", names[0]), entry("Scopes", jen.Id("scopes")))
		call = jen.Qual(authPackage, "ClientCredentials").Call(endpoint, names[1], names[2])
	default:
		maker := map[model.CredentialKind]string{model.HeaderKey: "HeaderKey", model.QueryKey: "QueryKey", model.CookieKey: "CookieKey"}[c.Kind]
		call = jen.Qual(authPackage, maker).Call(jen.Lit(c.Param), names[0])
	}
	f.Line()
	comment(f.Group, false, c.Name+does, c.Doc)
	f.Func().Id(c.Name).Params(jen.List(names...).String(), more).Qual(sourcePackage, "Option").Block(
		jen.Return(jen.Qual(sourcePackage, "WithAuth").Call(call)),
	)
}
