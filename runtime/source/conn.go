package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Conn is the state of a generated client. Only generated code uses it.
type Conn struct {
	api    *API
	source *Source
	shared bool
	closed atomic.Bool
	hooks  []Hook

	// The secrets are behind a second pointer, which fmt does not follow.
	*address
	wire                   wire.Options
	maxBytes, maxItemBytes int64
	paging                 paging.Settings
	keepCookies            bool
}

// address is where a client's requests go, and what all of them carry.
type address struct {
	base *baseURL
	// servers are the connection's OperationServers.
	servers map[string]*baseURL
	header  http.Header
	schemes []auth.Scheme
	auth    *signin.Client
}

// Connect returns the state of a new client. Only generated code calls it.
func Connect(api *API, cfg Config, opts []Option) (*Conn, error) {
	c, err := connect(api, cfg, collectOptions(opts))
	if err != nil {
		return nil, fmt.Errorf("%s.New: %w", api.Name, err)
	}
	return c, nil
}

func connect(api *API, cfg Config, o clientOptions) (*Conn, error) {
	if o.shared != nil {
		cfg.BaseURL, cfg.TimeZone = cmp.Or(cfg.BaseURL, o.shared.config.BaseURL), cmp.Or(cfg.TimeZone, o.shared.config.TimeZone)
		if cfg.OperationServers == nil {
			cfg.OperationServers = o.shared.config.OperationServers
		}
	}
	base, urlErr := cfg.parseBaseURL()
	zone, zoneErr := cfg.loadTimeZone()
	servers, serversErr := cfg.parseOperationServers()
	if err := errors.Join(urlErr, zoneErr, serversErr, checkHeader(o.header)); err != nil {
		return nil, err
	}
	c := &Conn{api: api, source: o.shared, shared: o.shared != nil, wire: wire.Options{Location: zone, ODataDates: api.ODataDates, ODataV4: api.ODataV4}}
	c.address = &address{base: newBaseURL(base), servers: servers, header: o.header}
	if user := base.User; user != nil {
		password, _ := user.Password()
		o.schemes, base.User = append([]auth.Scheme{auth.Basic(user.Username(), password)}, o.schemes...), nil
	}
	c.schemes = lastOfEachID(o.schemes)

	var err error
	if c.hooks = o.hooks; c.shared {
		c.hooks = append(c.hooks, o.shared.hooks...)
		err = c.share(cfg, o)
		cfg.Settings = o.shared.config.Settings
	} else {
		c.source, err = open(cfg, api.Defaults, o)
	}
	if err != nil {
		return nil, err
	}
	limits := cfg.Or(api.Defaults).Or(resilience.Defaults())
	c.maxBytes, c.maxItemBytes = int64(*limits.MaxResponseBytes), int64(min(*limits.MaxStreamItemBytes, *limits.MaxResponseBytes))
	c.wire.MaxDepth, c.keepCookies = *limits.MaxJSONDepth, *limits.KeepCookies
	c.wire.Inspect, c.wire.Tolerance = api.Inspect, c.source.missing.tolerance(limits.OptionalFields)
	c.paging = paging.Settings{Wire: c.wire, ReadAhead: *limits.ReadAheadPages, Recheck: *limits.RecheckPages, MaxEmptyPages: *limits.MaxEmptyPages}
	if err := c.startAuth(); err != nil {
		if !c.shared {
			_ = c.source.Close() // it may hold a recording open, and has sent nothing
		}
		return nil, err
	}
	if known := c.source.healthClient.Load(); known == nil || known.api.HealthCheck == nil {
		c.source.healthClient.CompareAndSwap(known, c)
	}
	return c, nil
}

func (c *Conn) share(cfg Config, o clientOptions) error {
	if o.transport != nil {
		return errors.New("options about the network, such as WithTransport, WithLogger and a client certificate, go to source.Open when the source is shared")
	}
	theirs, err := c.source.config.parseBaseURL()
	if err != nil {
		return err
	}
	if theirs.Scheme != c.base.Scheme || !strings.EqualFold(theirs.Host, c.base.Host) {
		return fmt.Errorf("BaseUrl: the client's host is %s but its shared source's is %s; open a source for each", c.base.Host, theirs.Host)
	}
	// A base URL's query often chooses the tenant, as sap-client=100 does.
	c.base.RawQuery = cmp.Or(c.base.RawQuery, theirs.RawQuery)
	return c.source.checkLimits(cfg.Settings, c.api.Defaults)
}

// checkHeader never quotes a value, which may be a secret.
func checkHeader(h http.Header) error {
	for name, values := range h {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("WithHeader: %q cannot be the name of a header", name)
		}
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			return fmt.Errorf("WithHeader: the value of %s holds a line break or another control character", name)
		}
	}
	return nil
}

func (c *Conn) usable() error {
	if c == nil {
		return errors.New("the client was not made by New")
	}
	if c.closed.Load() {
		return ErrClosed
	}
	return nil
}

// Source returns the source that the client calls.
func (c *Conn) Source() *Source { return c.source }

// Close fails later calls, and closes the source unless it is shared.
func (c *Conn) Close() error {
	c.closed.Store(true)
	c.auth.Close()
	if c.shared {
		return nil
	}
	return c.source.Close()
}
