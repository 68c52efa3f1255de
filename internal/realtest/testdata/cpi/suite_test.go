package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/realtest/imitation"
	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

const (
	logCount, pageSize = 25_000, 1000
	firstMillis        = 1522069440003
	filter             = "Status eq 'FAILED'"

	logJSON = `{"__metadata":{"id":"%[1]s","uri":"%[1]s","type":"com.sap.hci.api.MessageProcessingLog"},` +
		`"MessageGuid":"%[2]s","CorrelationId":null,"ApplicationMessageId":null,"LogStart":"\/Date(%[3]d)\/","LogEnd":null,` +
		`"Sender":null,"Status":"FAILED","IntegrationArtifact":null,"ErrorInformation":{"__deferred":{"uri":"%[1]s/ErrorInformation"}},` +
		`"Attachments":{"__deferred":{"uri":"%[1]s/Attachments"}},"CustomHeaderProperties":{"__deferred":{"uri":"%[1]s/CustomHeaderProperties"}}}`
)

func guid(i int) string { return fmt.Sprintf("AGX%025d", i) }

// respondWithLogs pages as OData version 2 does, which the spec does not mention.
func respondWithLogs(c sourcetest.Call[*GetMessageProcessingLogsParams],
	_ *sourcetest.Reply) (*GetMessageProcessingLogsResponse, error) {
	query, service := c.HTTP.URL.Query(), "http://"+c.HTTP.Host+"/api/v1/"
	if c.HTTP.URL.Path != "/api/v1/MessageProcessingLogs" || query.Get("$filter") != filter ||
		!strings.Contains(c.HTTP.Header.Get("Accept"), "json") {
		return nil, fmt.Errorf("unexpected request for %s as %s", c.HTTP.URL, c.HTTP.Header.Get("Accept"))
	}
	from, _ := strconv.Atoi(query.Get("$skiptoken"))
	var logs []string
	for i := from; i < from+pageSize; i++ {
		logs = append(logs, fmt.Sprintf(logJSON, service+"MessageProcessingLogs('"+guid(i)+"')", guid(i), firstMillis+i))
	}
	next := ""
	if to := from + pageSize; to < logCount {
		// A link is absolute, or relative to the service.
		link := fmt.Sprintf("MessageProcessingLogs?$filter=%s&$skiptoken=%d", url.PathEscape(filter), to)
		if to/pageSize%2 == 0 {
			link = service + link
		}
		next = fmt.Sprintf(`,"__next":%q`, link)
	}
	return nil, imitation.JSON(http.StatusOK, `{"d":{"results":[%s]%s}}`, strings.Join(logs, ","), next)
}

func TestEachLogArrivesExactlyOnceUnderFaults(t *testing.T) {
	fake := sourcetest.NewLoopback(t)
	stub := sourcetest.On(fake, &OpGetMessageProcessingLogs).Respond(respondWithLogs)
	imitation.Misbehave(fake)
	cfg := fake.Config()
	cfg.BaseURL += "/api/v1"
	cpi := must.Have(New(cfg, fake.Option()))
	defer cpi.Close()

	logs := must.Collect(cpi.GetMessageProcessingLogsAll(t.Context(), &GetMessageProcessingLogsParams{Filter: new(filter)}))
	for i, log := range logs {
		_, deferred := log.Extra["Attachments"]
		if log.MessageGUID.Or("") != guid(i) || log.LogStart.Or(time.Time{}).UnixMilli() != int64(firstMillis+i) ||
			!log.LogEnd.IsNull() || log.IntegrationArtifact != nil || log.Attachments != nil || !deferred {
			t.Fatalf("log %d is %+v", i, log)
		}
	}
	if requests := len(stub.Calls()); len(logs) != logCount || requests != 37 {
		t.Errorf("got %d logs in %d requests, want %d in 25 and 12 retries", len(logs), requests, logCount)
	}
}
