package starter

import (
	"go/token"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// addCredentials adds the settings and options for what the input and the health check must send.
func (p *program) addCredentials(client *model.Client) {
	ids := credentialIDs(client, p.Op, nil)
	if op := client.HealthCheck(); op != nil {
		ids = append(ids, credentialIDs(client, op, ids)...)
	}
	text := func(name string) string { return "s." + p.addSetting(name, "string", `"%s"`) }
	secret := func(name string) string { return "string(s." + p.addSetting(name, "connector.Secret", `"%s"`) + ")" }
	for _, id := range ids {
		c := credentialFor(client, id)
		if c == nil {
			p.AuthNote = "This uses NTLM. For Kerberos, use the package runtime/auth/kerberos."
			p.Options = append(p.Options, "source.WithAuth(ntlm.Password("+text("User")+", "+secret("Password")+"))")
			continue
		}
		var arguments []string
		switch c.Kind {
		case model.Basic:
			arguments = []string{text("User"), secret("Password")}
		case model.Bearer:
			arguments = []string{secret("Token")}
		case model.ClientCredentials:
			p.AuthNote = "Add any scopes after the secret."
			arguments = []string{text("TokenURL"), text("ClientID"), secret("ClientSecret")}
		default:
			name := strings.TrimPrefix(c.Name, "With")
			if !token.IsExported(name) {
				name = "Key" + name
			}
			arguments = []string{secret(name)}
		}
		p.Options = append(p.Options, p.Package+"."+c.Name+"("+strings.Join(arguments, ", ")+")")
	}
	if ids == nil {
		p.AuthNote = "The spec asks for no credentials here. If the source does, pass an option such as source.WithAuth."
	}
}

// credentialIDs returns the credentials that an operation needs in addition to those given.
func credentialIDs(client *model.Client, op *model.Operation, given []string) []string {
	security := op.Security
	if security == nil {
		security = client.Security
	}
	if security == nil && given == nil { // the spec does not say, so the client sends what it has
		if len(client.Credentials) > 0 {
			return []string{client.Credentials[0].ID()}
		} else if client.HasNegotiateAuth {
			return []string{string(model.Negotiate)}
		}
	}
	var best []string
	for i, alternative := range security {
		missing := slices.DeleteFunc(slices.Clone(alternative), func(id string) bool { return slices.Contains(given, id) })
		if len(missing) == 0 {
			return nil
		}
		if i == 0 || slices.Contains(best, string(model.Negotiate)) {
			best = missing
		}
	}
	return best
}

// credentialFor returns nil for Kerberos and NTLM, which have no generated option. It prefers client
// credentials to a bearer token, which would expire while the connector runs.
func credentialFor(client *model.Client, id string) (found *model.Credential) {
	for _, c := range client.Credentials {
		if c.ID() == id && (found == nil || c.Kind == model.ClientCredentials) {
			found = c
		}
	}
	return found
}
