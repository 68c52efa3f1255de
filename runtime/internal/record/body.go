package record

import (
	"encoding/base64"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/internal/redact"
)

// A program may log in by calling an operation itself. Nothing but the path then shows that a bare
// string in the request is a password, or that one in the response is a token.
var (
	loginPath = sync.OnceValue(func() *regexp.Regexp {
		// "log in" must start a word, since /AnalogIn is no login.
		return regexp.MustCompile(`(?:(?:[^a-zA-Z]l|L)(?i:og[-_]?[io]n)|(?i:sign[-_]?in|authenticate|token|password))(?:\.\w+)?/?$`)
	})
	loginPathIfPOST = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)/(?:o?auth2?|sessions?|tokens)/?$`) })
)

func (x *Exchange) isLogin() bool {
	return x.notes.SignIn || loginPath().MatchString(x.url.Path) || x.method == http.MethodPost && loginPathIfPOST().MatchString(x.url.Path)
}

// content returns what is recorded of a body. Its Comment is set if that is not the whole body.
func (x *Exchange) content(c *capture, header http.Header, s *redact.Scrubber) content {
	contentType := header.Get("Content-Type")
	leftOut := func(why string) content {
		return content{Size: max(c.length, c.passed), Comment: "The body is left out, because " + why + "."}
	}
	switch coding := header.Get("Content-Encoding"); {
	case c.length == 0:
		return content{}
	case x.isLogin():
		return content{Comment: "The body is left out, because it is part of a login."}
	case coding != "" && !strings.EqualFold(coding, "identity"):
		return leftOut("it is compressed and cannot be searched for secrets")
	case mediatype.Base(contentType) == "multipart/form-data":
		return leftOut("a multipart form cannot be searched for secrets")
	}
	body, ok := scrubBody(string(c.bytes), contentType, c.isWhole(), s)
	if !ok {
		return leftOut("it holds a secret that cannot be removed from it")
	}
	result := content{Size: int64(len(body.text)), Text: body.text}
	if body.isBytes {
		result.Text, result.Encoding = base64.StdEncoding.EncodeToString([]byte(body.text)), "base64"
	}
	if !c.isWhole() {
		result.Size, result.Comment = max(c.length, c.passed, result.Size), "This is only the start of the body."
	}
	return result
}

// A scrubbedBody is either text in UTF-8, or bytes in the format or charset that the server chose.
type scrubbedBody struct {
	text    string
	isBytes bool
}

// scrubBody returns a body that has no secrets byte for byte as it was.
func scrubBody(original, contentType string, isWhole bool, s *redact.Scrubber) (_ scrubbedBody, ok bool) {
	text := toUTF8(original, contentType)
	if strings.Contains(text, "\x00") {
		// Replacing a part would corrupt a binary format. Dropping the zeros exposes any UTF-16 in it.
		visible := strings.ReplaceAll(original, "\x00", "")
		return scrubbedBody{original, true}, s.Text(visible) == visible
	}
	if hasSecretColumn(text, contentType) {
		return scrubbedBody{}, false
	}
	scrubbed := text
	if !isWhole {
		scrubbed = s.TrimCut(scrubbed)
	}
	if scrubbed = scrubText(scrubbed, contentType, s); scrubbed == text && text != original {
		return scrubbedBody{original, true}, true
	}
	return scrubbedBody{scrubbed, !utf8.ValidString(scrubbed)}, true
}

// toUTF8 converts a body from the charset that its byte-order mark or its Content-Type names.
func toUTF8(body, contentType string) string {
	_, params, _ := mime.ParseMediaType(contentType)
	charset, err := htmlindex.Get(params["charset"])
	if strings.HasPrefix(body, "\xff\xfe") || strings.HasPrefix(body, "\xfe\xff") {
		charset = encoding.Nop
	} else if err != nil || charset == unicode.UTF8 || charset == encoding.Replacement {
		return body
	}
	text, _, _ := transform.String(unicode.BOMOverride(charset.NewDecoder()), body) // a decoder replaces what is invalid
	return text
}

func scrubText(text, contentType string, s *redact.Scrubber) string {
	switch mediatype.Base(contentType) {
	case "application/x-www-form-urlencoded":
		if !strings.HasPrefix(text, "{") { // some programs give JSON this type
			return s.Query(text)
		}
	case "text/event-stream":
		var events strings.Builder
		for line := range strings.Lines(text) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				events.WriteString("data:" + s.Document(data))
			} else {
				events.WriteString(s.Text(line))
			}
		}
		return events.String()
	}
	return s.Document(text)
}

// hasSecretColumn reports whether text is a table with a column such as "password".
func hasSecretColumn(text, contentType string) bool {
	if base := mediatype.Base(contentType); !strings.HasSuffix(base, "csv") && base != "text/tab-separated-values" {
		return false
	}
	heading, _, _ := strings.Cut(text, "\n")
	return slices.ContainsFunc(strings.FieldsFunc(heading, func(r rune) bool { return r == ',' || r == ';' || r == '\t' }), redact.IsSecretName)
}
