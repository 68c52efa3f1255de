package har

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// An entry has only the fields that an [Exchange] needs, so a mistake in any other field is harmless.
type entry struct {
	Request  request  `json:"request"`
	Response response `json:"response"`
	Notes    *Notes   `json:"_sturdy"`
}

type request struct {
	Method   string   `json:"method"`
	URL      string   `json:"url"`
	Headers  []pair   `json:"headers"`
	BodySize scalar   `json:"bodySize"`
	PostData postData `json:"postData"`
}

type response struct {
	Status      scalar  `json:"status"`
	Headers     []pair  `json:"headers"`
	Content     content `json:"content"`
	RedirectURL string  `json:"redirectURL"`
	// Error is Chrome's name for a network error, such as "net::ERR_ABORTED". Other tools write an object.
	Error any `json:"_error"`
}

type pair struct {
	Name  string `json:"name"`
	Value scalar `json:"value"`
}

// A scalar is the text of a string, number or boolean, since writers disagree on which to use.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[string]()}
	case '"', 'n':
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// size returns -1, as HAR does, for a size that is not known.
func (s scalar) size() int {
	if n, err := strconv.Atoi(string(s)); err == nil {
		return n
	}
	return -1
}

// exchange converts an entry. gzipBudget is how many bytes the file's bodies may still expand to.
func (e *entry) exchange(gzipBudget *int) (x Exchange, isCall bool, err error) {
	x.Method = strings.ToUpper(e.Request.Method)
	switch {
	case e.Request.URL == "":
		return x, false, errors.New("request.url is missing")
	case x.Method == "":
		return x, false, errors.New("request.method is missing")
	case x.Method == http.MethodConnect, hasOtherScheme(e.Request.URL), e.Notes != nil && e.Notes.SignIn:
		return x, false, nil
	}
	if x.URL, err = parseURL(e.Request.URL); err != nil {
		return x, false, err
	}
	x.RequestHeader, x.Header = headerOf(e.Request.Headers), headerOf(e.Response.Headers)
	if err := e.Request.readBody(&x); err != nil {
		return x, false, err
	}
	if err := e.Response.read(&x, gzipBudget); err != nil {
		return x, false, err
	}
	if n := e.Notes; n != nil {
		x.Operation, x.Failure, x.Incomplete, x.RequestIncomplete = n.Operation, n.Failure, n.Incomplete, n.RequestIncomplete
	}
	return x, true, nil
}

var (
	urlScheme     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`) })
	percentEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%(?:[0-9a-fA-F]{2})?`) })
)

func hasOtherScheme(address string) bool {
	scheme := strings.ToLower(urlScheme().FindString(address))
	return scheme != "" && scheme != "http:" && scheme != "https:"
}

// parseURL accepts a percent sign that starts no escape, which browsers send as it is.
func parseURL(address string) (*url.URL, error) {
	address, _, _ = strings.Cut(address, "#")
	u, err := url.Parse(percentEscape().ReplaceAllStringFunc(address, func(escape string) string {
		if escape == "%" {
			return "%25"
		}
		return escape
	}))
	if err != nil || u.Host == "" && !strings.HasPrefix(u.Path, "/") {
		return nil, errors.New("request.url is neither an absolute URL nor a path")
	}
	u.User, u.Path = nil, cmp.Or(u.Path, "/")
	return u, nil
}

// headerOf drops the pseudo-headers of HTTP/2. A value with line breaks stands for a repeated header.
func headerOf(pairs []pair) http.Header {
	header := http.Header{}
	for _, p := range pairs {
		if p.Name != "" && p.Name[0] != ':' {
			for value := range strings.SplitSeq(string(p.Value), "\n") {
				header.Add(p.Name, strings.TrimSpace(value))
			}
		}
	}
	return header
}

func (r *response) read(x *Exchange, gzipBudget *int) error {
	status, err := strconv.Atoi(string(r.Status))
	networkError, _ := r.Error.(string)
	switch {
	case r.Status == "" && r.Content.Text != nil:
		return errors.New("response.status is missing")
	case r.Status != "" && (err != nil || status > 0 && status < 100 || status > 999):
		return errors.New("response.status is not an HTTP status code")
	case strings.HasSuffix(networkError, "ERR_ABORTED") && r.Content.Text == nil:
		x.Failure = Canceled
	case status <= 0:
		x.Failure = Broken
	}
	if status <= 0 {
		return nil
	}
	if x.Status = status; status/100 == 3 && r.RedirectURL != "" && x.Header["Location"] == nil {
		x.Header.Set("Location", r.RedirectURL)
	}
	return r.Content.readBody(x, gzipBudget)
}
