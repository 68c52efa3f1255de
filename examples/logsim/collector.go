package logsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Collector imitates Splunk's HTTP Event Collector. Set its fields before it serves.
type Collector struct {
	// Token is the accepted token. If it is empty, any token is accepted.
	Token string
	// Acknowledge turns on indexer acknowledgement.
	Acknowledge bool
	// MaxBytes, if not zero, is the maximum size of a request body.
	MaxBytes int
	// Inject, if set, chooses the fault for each request. It may block.
	Inject func(Post) Fault

	mu     sync.Mutex
	events []Event
	// indexed records, by channel and ack ID, whether a request can be acknowledged.
	indexed map[string][]bool
}

// A Post is a request to a [Collector].
type Post struct {
	Token, Channel string
	// Query is true for a request that polls for acknowledgements.
	Query bool
	Body  []byte
}

// An Event is an event that a [Collector] has indexed.
type Event struct {
	Event                           json.RawMessage
	Time                            json.Number
	Index, Source, Sourcetype, Host string
	Fields                          map[string]string
}

// Events returns the indexed events in order, including duplicates.
func (c *Collector) Events() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events)
}

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func (c *Collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	token, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Splunk ")
	post := Post{Token: token, Channel: r.Header.Get("X-Splunk-Request-Channel"), Body: body}
	post.Query = r.URL.Path == "/services/collector/ack"
	var fault Fault
	if c.Inject != nil {
		fault = c.Inject(post)
	}
	fault.serve(w, func() (int, string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case r.Method != http.MethodPost || !post.Query && r.URL.Path != "/services/collector/event":
			return http.StatusNotFound, `{"text":"Not found","code":404}`
		case !hasToken:
			return http.StatusUnauthorized, `{"text":"Invalid authorization","code":3}`
		case c.Token != "" && token != c.Token:
			return http.StatusForbidden, `{"text":"Invalid token","code":4}`
		case c.MaxBytes > 0 && len(body) > c.MaxBytes:
			return http.StatusRequestEntityTooLarge, "Content-Length too large"
		case c.Acknowledge && !guid.MatchString(post.Channel):
			return http.StatusBadRequest, `{"text":"Invalid data channel","code":11}`
		case post.Query:
			return c.acknowledge(post)
		}
		return c.index(post, fault.Forget)
	})
}

// index stores the events of a request. Those before an invalid event are kept.
func (c *Collector) index(post Post, forget bool) (int, string) {
	const errorFormat = `{"text":%q,"code":%d,"invalid-event-number":%d}`
	if len(post.Body) == 0 {
		return http.StatusBadRequest, `{"text":"No data","code":5}`
	}
	events := json.NewDecoder(bytes.NewReader(post.Body))
	events.DisallowUnknownFields()
	for n := 0; events.More(); n++ {
		var e Event
		if err := events.Decode(&e); err != nil {
			return http.StatusBadRequest, fmt.Sprintf(errorFormat, "Invalid data format", 6, n)
		}
		if slices.Contains([]string{"", "null", `""`}, string(e.Event)) {
			return http.StatusBadRequest, fmt.Sprintf(errorFormat, "Event field cannot be blank", 13, n)
		}
		if !forget {
			c.events = append(c.events, e)
		}
	}
	if !c.Acknowledge {
		return http.StatusOK, `{"text":"Success","code":0}`
	}
	if c.indexed == nil {
		c.indexed = map[string][]bool{}
	}
	c.indexed[post.Channel] = append(c.indexed[post.Channel], !forget)
	return http.StatusOK, fmt.Sprintf(`{"text":"Success","code":0,"ackId":%d}`, len(c.indexed[post.Channel])-1)
}

// acknowledge reports each ack ID as true only once.
func (c *Collector) acknowledge(post Post) (int, string) {
	var query struct{ Acks []int }
	if !c.Acknowledge {
		return http.StatusBadRequest, `{"text":"ACK is disabled","code":14}`
	} else if json.Unmarshal(post.Body, &query) != nil || len(query.Acks) == 0 {
		return http.StatusBadRequest, `{"text":"Invalid data format","code":6}`
	}
	var states []string
	for _, id := range query.Acks {
		var indexed bool
		if requests := c.indexed[post.Channel]; id >= 0 && id < len(requests) {
			indexed, requests[id] = requests[id], false
		}
		states = append(states, fmt.Sprintf(`"%d":%s`, id, strconv.FormatBool(indexed)))
	}
	return http.StatusOK, `{"acks":{` + strings.Join(states, ",") + `}}`
}
