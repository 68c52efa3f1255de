package source

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/wire"
)

func (a *API) isOData() bool { return a.ODataDates || a.ODataV4 }

// withCSRF adds SAP's CSRF token to the schemes of an OData client, unless the user supplies one.
func (c *Conn) withCSRF(schemes []auth.Scheme) []auth.Scheme {
	if !c.api.isOData() || c.header[signin.CSRFHeader] != nil || slices.ContainsFunc(schemes, func(s auth.Scheme) bool {
		return strings.EqualFold(s.String(), signin.CSRFID)
	}) {
		return schemes
	}
	return append(slices.Clip(schemes), signin.UnaskedCSRF(c.api.ODataMetadata))
}

// completeODataRequest adds what a client from $metadata leaves to the runtime.
func (c *Conn) completeODataRequest(header http.Header, u *url.URL) {
	setDefault := func(name, value string) {
		if header[name] == nil {
			header[name] = []string{value}
		}
	}
	setDefault("Accept", "application/json") // or errors come as XML
	if c.api.ODataDates {
		setDefault("Maxdataserviceversion", "2.0")
		u.RawQuery = odata.SelectExpanded(u.RawQuery)
		return
	}
	setDefault("Odata-Maxversion", "4.0")
	if header["Content-Type"] != nil {
		setDefault("Odata-Version", "4.0")
	}
	// Otherwise a service may round Int64 and Decimal values to what a float64 holds.
	if header.Get("Accept") == "application/json" {
		header["Accept"] = []string{"application/json;IEEE754Compatible=true"}
	}
}

// decodeWrapped reads the result of an OData function that is the only field of an object, apart
// from annotations. It returns false if the service has sent the result bare.
func (c *call) decodeWrapped(declared *Response, into any) (bool, error) {
	whole, _ := decodeUntyped(c.conn.wire, declared, fullContentType(c.Response), c.Body) // the caller reports why not
	fields, _ := whole.AsObject()
	content, found := fields[declared.Wrapper]
	if !found || isModel(reflect.TypeOf(into)) && wire.Declares(reflect.TypeOf(into), declared.Wrapper) && content.Kind() != wire.KindObject {
		return false, nil
	}
	return true, c.conn.wire.Unmarshal([]byte(content.String()), into)
}

// keepETag puts an ETag that came only as a header into the entity that result points to. Without
// it, [odata.ETagOf] would be empty, and the next update would overwrite the changes of others.
func (c *call) keepETag(result any) {
	tag := c.Response.Header.Get("Etag")
	if tag == "" || result == nil {
		return
	}
	entity, path := reflect.ValueOf(result).Elem(), []string{"@odata.etag"}
	if c.conn.api.ODataDates {
		path = []string{"__metadata", "etag"}
	}
	if entity.Kind() != reflect.Pointer || entity.IsNil() || odata.ETagOf(entity.Interface()) != "" {
		return
	}
	value, _ := wire.ValueOf(tag)
	if tagged, err := wire.WithField(entity.Interface(), path, value); err == nil { // other results have no such field
		entity.Set(reflect.ValueOf(tagged))
	}
}

// odataReason returns what the status of a write says about its ETag, or nil.
func (c *call) odataReason() error {
	switch status := c.Response.StatusCode; {
	case isRead(c.op.Method):
	case status == http.StatusPreconditionFailed && c.LostResponse:
		return ErrOutcomeUnknown // the change that the service objects to may be this call's first attempt
	case status == http.StatusPreconditionFailed:
		return odata.ErrConflict
	case status == http.StatusPreconditionRequired:
		return odata.ErrETagRequired
	}
	return nil
}

// As finds the [odata.Error] of a response, for [errors.As].
func (e *Error) As(target any) bool {
	document, ok := target.(**odata.Error)
	if ok = ok && e.document != nil; ok {
		*document = e.document
	}
	return ok
}
