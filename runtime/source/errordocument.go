package source

import (
	"bytes"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/source/internal/inspect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// shortMessageBytes is the longest text that is read as a message and not as content.
const shortMessageBytes = 200

var (
	soapFault = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:<\?xml.*?\?>\s*)?<(?:\w+:)?Envelope\b.*?<(?:\w+:)?Body\b[^>]*>\s*<(?:\w+:)?Fault\b`)
	})
	xmlError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^(?:<\?xml.*?\?>\s*)?<(?:\w+:)?(?:error|fault|exception)(?:\s[^>]*[^/])?>`)
	})
	refusalText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)session (has |is )?(expired|timed out|invalid)|not (logged|signed) [io]n|please (log|sign) ?[io]n|` +
			`^(access denied|unauthori[sz]ed|forbidden|error:)|(authentication|log[io]n) (failed|required)`)
	})
)

// isErrorDocument reports whether the body of a 2xx has one of the usual forms of an error,
// and the operation does not declare that form. Such a body would otherwise pass for the success
// of a write, for a file, or for a model whose fields are all optional.
func (c *classifier) isErrorDocument(r *inspected) bool {
	media, start, declared := contentType(r.Response), startOf(r.body), r.declared
	if declared == nil {
		declared = &Response{}
	}
	hasNoContent := declared.Media == ""
	switch {
	case declared.mayBeAnyFile() && !hasNoContent:
		return false
	case strings.HasPrefix(media, "application/problem+"):
		status, _ := inspect.ValueOfField(r.document(), "status").AsInt64()
		return !declared.offers(media) && !isSuccess(int(status))
	case len(start) == 0:
		return false
	case start[0] == '{':
		return c.hasOnlyAnError(r, start)
	case start[0] == '<' && declared.Format == wire.FormatXML && !hasNoContent:
		return soapFault().Match(start) && !wire.Declares(c.result, "Fault", "Body")
	case start[0] == '<':
		return (hasNoContent || !declared.offers(media)) && (soapFault().Match(start) || xmlError().Match(start))
	}
	isMessage := hasNoContent || declared.Format == wire.FormatBinary && !declared.offers(media)
	return isMessage && len(r.body) <= shortMessageBytes && r.StatusCode == http.StatusOK && refusalText().Match(start)
}

// hasOnlyAnError reports whether the body's only field is "error". A map or wire.Value result could
// hold such a field as data, so there the error must also have a code and a message, as in OData.
func (c *classifier) hasOnlyAnError(r *inspected, start []byte) bool {
	if first := bytes.TrimSpace(start[1:]); !bytes.HasPrefix(first, []byte(`"error"`)) && !bytes.HasPrefix(first, []byte(`"odata.error"`)) {
		return false
	}
	fields, _ := r.document().AsObject()
	failure := inspect.FieldNamed(fields, "error", "odata.error")
	if len(fields) != 1 || wire.Declares(c.result, "error") {
		return false
	}
	if c.result != nil && !isModel(c.result) {
		return !inspect.ValueOfField(failure, "code").IsZero() && !inspect.ValueOfField(failure, "message").IsZero()
	}
	text := strings.ToLower(textOf(failure))
	return !failure.IsNull() && !isUnset(failure, true) && text != "ok" && text != "none" && text != "success"
}

func isModel(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && t != reflect.TypeFor[wire.Value]()
}
