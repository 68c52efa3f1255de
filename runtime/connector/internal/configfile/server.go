package configfile

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// Server is the HTTP server for health, metrics and the console. There is none unless Address is set.
type Server struct {
	Address string
	TLS     struct{ CertFile, KeyFile string } `json:"Tls"`
	// ConsolePassword turns the console on.
	ConsolePassword Secret
	// AllowPlainHTTP allows the console without TLS on an address that other hosts can reach.
	AllowPlainHTTP *bool `json:"AllowPlainHttp"`
}

func (f *File) checkServer(r *settingsfile.Reader) {
	s := &f.Server
	f.Secrets.add(string(s.ConsolePassword))
	s.TLS.CertFile, s.TLS.KeyFile = f.Path(s.TLS.CertFile), f.Path(s.TLS.KeyFile)
	host, port, err := net.SplitHostPort(s.Address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	ip, _ := netip.ParseAddr(host) // a name gives the zero address
	isLocal, mayBePlain := ip.IsLoopback() || strings.EqualFold(host, "localhost"), s.AllowPlainHTTP != nil && *s.AllowPlainHTTP
	switch {
	case *s == Server{}:
	case err != nil || portErr != nil:
		r.Fail("Server.Address", `want a host and a port, such as "127.0.0.1:9464", or ":9464" for every interface`)
	case (s.TLS.CertFile == "") != (s.TLS.KeyFile == ""):
		r.Fail("Server.Tls", "set both CertFile and KeyFile")
	case s.ConsolePassword != "" && s.TLS.CertFile == "" && !isLocal && !mayBePlain:
		r.Fail("Server.ConsolePassword", "it would cross the network unencrypted; set Server.Tls, use an address of 127.0.0.1, "+
			`or set "AllowPlainHttp": true if a proxy provides TLS`)
	}
}
