package source

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire"
)

// This file compares the content of a success with what the operation declares. Specs
// and servers both mislabel content, so a wrong media type alone is not an error:
// the start of the body must confirm it.

const (
	// sniffBytes is how much of a body shows what kind of content it is.
	sniffBytes = 1024
	// reportBytes is how much is read of a stream that may be an error report instead of data.
	reportBytes = 64 << 10
)

var (
	errHTMLPage          = errors.New("the source responded with an HTML page, probably a login page; check the credentials and BaseUrl")
	errRedirectedToLogin = errors.New("the source redirected the request to its login page; check the credentials and BaseUrl")
)

// Preview implements [resilience.Classifier]. A live stream may be silent for long, so
// it asks for no more than is needed.
func (c *classifier) Preview(response *http.Response) int {
	declared, media := c.op.declared(response.StatusCode), contentType(response)
	switch {
	case declared == nil || !declared.streams():
		return reportBytes
	case declared.Format == wire.FormatEvents && media != "text/event-stream":
		return len("retry:")
	case isHTMLType(media) && (!declared.mayBeAnyFile() || c.isLoginPage(response)):
		return sniffBytes
	case declared.Format != wire.FormatBinary:
		return 0
	case !declared.mayBeAnyFile() && (mediatype.IsJSON(media) || strings.HasSuffix(media, "xml") && !declared.offers(media)):
		return reportBytes
	case !declared.mayBeAnyFile():
		return 1
	case mediatype.IsJSON(media) && !isAttachment(response) && (c.poll != nil || c.readsFields()):
		return reportBytes
	}
	return 0
}

// isUnexpectedPage reports whether the response is an HTML page that the operation does not declare.
func (c *classifier) isUnexpectedPage(r *inspected) bool {
	media, declared := contentType(r.Response), r.declared
	if !isHTMLPage(media, r.body, declared != nil && declared.Format == wire.FormatXML) {
		return false
	}
	switch {
	case r.StatusCode == http.StatusCreated && (declared == nil || declared.Media == ""): // IIS writes a page beside the Location
		return false
	case declared == nil:
		return true
	case strings.Contains(declared.Media, "html"), strings.Contains(declared.Media, "text/*"):
		return false
	case declared.mayBeAnyFile():
		return c.isLoginPage(r.Response)
	}
	// Plain text may be the source of a page, and some exports are HTML under another name.
	isText := declared.Format == wire.FormatText || declared.Format == wire.FormatBinary
	return !isText || !declared.offers(media) || media != "text/plain" && !isAttachment(r.Response)
}

var (
	pageStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^(?:<\?xml.*?\?>\s*|<!--.*?-->\s*)*<(?:!doctype\s+html|html)[\s>]`)
	})
	pageTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)<(?:html|head|body|form|script|meta|a)[\s>]`)
	})
	loginPathEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)/(?:log[-_]?[io]n|sign[-_]?[io]n)(?:\.\w+|/)?$`)
	})
	loginPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)/(?:log[-_]?[io]n|sign[-_]?[io]n|sso|saml2?|o?auth2?|authori[sz]e|authenticate|adfs|cas|my\.policy|irj/portal)(?:[/._;-]|$)`)
	})
)

// isHTMLPage reports whether a body is an HTML page. The media type is not enough: a proxy may echo
// the type that was asked for, and PHP and Express label everything as HTML by default.
func isHTMLPage(media string, body []byte, xmlExpected bool) bool {
	start := startOf(body)
	switch {
	case len(start) == 0 || start[0] == '{' || start[0] == '[':
		return false
	case start[0] != '<':
		return isHTMLType(media) && pageTag().Match(start)
	}
	if xmlExpected {
		root := pageTag().FindIndex(start)
		return pageStart().Match(start) || isHTMLType(media) && root != nil && root[0] == 0
	}
	inLongComment := bytes.HasPrefix(start, []byte("<!--")) && !bytes.Contains(start, []byte("-->")) && !strings.HasSuffix(media, "xml")
	return pageStart().Match(start) || inLongComment || isHTMLType(media) && !bytes.HasPrefix(start, []byte("<?xml"))
}

// startOf returns the start of a body without a byte-order mark or white space.
func startOf(body []byte) []byte {
	for i, c := range body {
		if c > ' ' && c != 0xef && c != 0xbb && c != 0xbf && c < 0xfe {
			return body[i:min(len(body), i+sniffBytes)]
		}
	}
	return nil
}

// isLoginPage distinguishes a login page from an HTML file that was asked for. A login
// page comes with WWW-Authenticate, or after a redirect to a path such as /login or /saml.
func (c *classifier) isLoginPage(response *http.Response) bool {
	path := response.Request.URL.Path
	return !isAttachment(response) && (response.Header["Www-Authenticate"] != nil || path != c.requested.Path && loginPath().MatchString(path))
}

// isFromLogin reports whether a response comes from a login endpoint, whatever its content.
// SAP BTP says so in a header.
func (c *classifier) isFromLogin(response *http.Response) bool {
	path := response.Request.URL.Path
	return response.Header["Com.sap.cloud.security.login"] != nil ||
		path != c.requested.Path && !isAttachment(response) && loginPathEnd().MatchString(path) && !loginPath().MatchString(c.requested.Path)
}

// unexpectedContent refuses text or JSON where a file or an event stream is declared, since
// any bytes would pass for those. Other formats fail when they are decoded.
func unexpectedContent(r *inspected) error {
	declared, media, start := r.declared, contentType(r.Response), startOf(r.body)
	unexpected := false
	switch {
	case declared == nil || !declared.streams() || declared.offers(media) || r.StatusCode == http.StatusNoContent:
	case declared.Format == wire.FormatEvents:
		unexpected = len(start) == 0 && r.whole || len(start) > 0 && !startsAsEvents(start)
	case declared.Format != wire.FormatBinary || declared.mayBeAnyFile():
	case len(start) == 0:
		unexpected = declared.isNeverText() && isHTMLType(media) && r.Request.Method != http.MethodHead
	case declared.isNeverText():
		unexpected = strings.HasPrefix(http.DetectContentType(r.body), "text/") && (strings.HasPrefix(media, "text/") || mediatype.IsJSON(media) || strings.HasSuffix(media, "/xml"))
	default:
		unexpected = mediatype.IsJSON(media) && start[0] == '{' && !strings.Contains(declared.Media, "yaml") && !strings.Contains(declared.Media, "text/plain")
	}
	if !unexpected {
		return nil
	}
	return &reported{fmt.Errorf("the operation declares %s, but the source responded with %.80q", declared.Media, media), "the body", string(start)}
}

func startsAsEvents(start []byte) bool {
	return slices.ContainsFunc([]string{":", "data", "event", "id", "retry"}, func(field string) bool {
		rest, found := bytes.CutPrefix(start, []byte(field))
		return found && (field == ":" || len(rest) == 0 || rest[0] == ':' || rest[0] == '\r' || rest[0] == '\n')
	})
}

// mayBeAnyFile reports whether the spec allows any content. That includes a file that is declared as JSON: Swagger 2.0 gives a file
// the media type of the whole API unless its operation names another.
func (r *Response) mayBeAnyFile() bool {
	return r.Format == wire.FormatBinary && slices.ContainsFunc([]string{"*/*", "application/*", "octet-stream", "binary", "download", "json"},
		func(word string) bool { return strings.Contains(r.Media, word) })
}

// isNeverText reports whether every declared media type is a binary format.
func (r *Response) isNeverText() bool {
	for media := range strings.SplitSeq(r.Media, ",") {
		if strings.Contains(media, "svg") || !slices.ContainsFunc([]string{"pdf", "zip", "x-tar", "image/", "audio/", "video/", "openxmlformats", "parquet"},
			func(word string) bool { return strings.Contains(media, word) }) {
			return false
		}
	}
	return true
}

// offers reports whether the media type is among the declared ones.
func (r *Response) offers(media string) bool {
	for declared := range strings.SplitSeq(r.Media, ",") {
		if mediatype.Base(declared) == media {
			return true
		}
	}
	return false
}

// contentType returns a response's media type without its parameters.
func contentType(response *http.Response) string { return mediatype.Base(fullContentType(response)) }

// fullContentType returns a response's media type with its parameters.
func fullContentType(response *http.Response) string { return response.Header.Get("Content-Type") }

func isHTMLType(media string) bool { return media == "text/html" || media == "application/xhtml+xml" }

func isAttachment(response *http.Response) bool { return response.Header["Content-Disposition"] != nil }
