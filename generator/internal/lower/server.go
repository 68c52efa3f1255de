package lower

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// servers copies the spec's servers into the model.
func (l *lowerer) servers() {
	for _, s := range l.doc.Servers {
		server := model.Server{URL: s.URL, Description: s.Description}
		for _, name := range sortedKeys(s.Variables) {
			value, enum := s.Variables[name].Default, slices.Sorted(slices.Values(s.Variables[name].Enum))
			server.Variables = append(server.Variables, model.ServerVariable{Name: name, Default: value, Enum: enum})
		}
		l.client.Servers = append(l.client.Servers, server)
	}
	if len(l.doc.Servers) > 0 {
		l.client.Root = strings.TrimRight(serverURL(l.doc.Servers[0]).EscapedPath(), "/")
	}
	l.onlyServer = sync.OnceValue(l.findOnlyServer)
}

// operationServer handles an operation that has its own servers. On one of the API's hosts, only
// the root path of the base URL changes. For another host, the user must configure the address.
func (l *lowerer) operationServer(op operation) {
	servers := op.item.Servers
	if op.declared.Servers != nil && len(*op.declared.Servers) > 0 {
		servers = *op.declared.Servers
	}
	if len(servers) == 0 || servers[0].URL == l.onlyServer() {
		return
	}
	for _, server := range servers {
		own, main := serverURL(server), &url.URL{}
		i := slices.IndexFunc(l.doc.Servers, func(s *openapi3.Server) bool {
			return own.Host == "" || strings.EqualFold(serverURL(s).Host, own.Host)
		})
		if i >= 0 {
			main = serverURL(l.doc.Servers[i])
		} else if own.Host != "" {
			continue
		}
		if root := strings.TrimRight(own.EscapedPath(), "/"); root != strings.TrimRight(main.EscapedPath(), "/") {
			op.Root = cmp.Or(root, "/")
		}
		return
	}
	op.Server = servers[0].URL
	op.Doc += "\n\nThe spec serves this from " + op.Server + ". Give that server's address in the connection's OperationServers."
}

// findOnlyServer returns the server that every operation names as its own, which is in effect the
// base URL, or "". It reads the whole file, so selecting operations cannot change the result.
func (l *lowerer) findOnlyServer() (only string) {
	for _, path := range l.doc.Root.Get("paths").Entries() {
		for _, op := range path.Value.Entries() {
			if op.Value.Get("responses") == nil && op.Value.Get("operationId") == nil {
				continue
			}
			servers := op.Value.Get("servers").Elements()
			if len(servers) == 0 {
				servers = path.Value.Get("servers").Elements()
			}
			if len(servers) == 0 || only != "" && only != servers[0].Get("url").String() {
				return ""
			}
			only = servers[0].Get("url").String()
		}
	}
	hasHost := func(s *openapi3.Server) bool { return serverURL(s).Host != "" }
	if !strings.Contains(only, "//") || slices.ContainsFunc(l.doc.Servers, hasHost) {
		return ""
	}
	return only
}

func serverURL(s *openapi3.Server) *url.URL {
	text := placeholder.ReplaceAllStringFunc(s.URL, func(name string) string {
		if v := s.Variables[strings.Trim(name, "{}")]; v != nil {
			return v.Default
		}
		return "x"
	})
	u, err := url.Parse(text)
	if err != nil {
		return &url.URL{Host: s.URL}
	}
	return u
}
