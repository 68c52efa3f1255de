package classify_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/golden/classify/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

var row = stub.JSON(200, `{"id":7,"success":true,"state":"OK"}`)

func connect(t *testing.T, responses ...stub.Response) (*api.Client, *stub.Script) {
	return stub.ConnectScript(t, api.New, source.Config{}, responses, api.WithAPIKey("the-secret-key"))
}

func runSynctest(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestThrottlingDelaysTheRetryAndLowersTheLimit(t *testing.T) {
	for name, rejection := range map[string]stub.Response{
		"a rule for a 200":         stub.JSON(200, `{"success":false,"error":{"code":"rate_limit"}}`, "Retry-After", "9"),
		"a rule for a number":      stub.JSON(400, `{"error":{"code":88.0},"retry_after":9}`),
		"a 403 that names a wait":  stub.JSON(403, `{}`, "Retry-After", "9"),
		"a wait in milliseconds":   stub.JSON(420, `{}`, "Retry-After-Ms", "9000"),
		"a 403 with a spent quota": stub.JSON(403, `{}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "9"),
		"a wait in the body":       stub.JSON(403, `{"error":{"retryAfter":9}}`),
		"a 429 with the same flag": stub.JSON(429, `{"success":false,"retry_after":9}`),
	} {
		runSynctest(t, name, func(t *testing.T) {
			client, script := connect(t, rejection, stub.Response{Status: 204})
			expect.NoError(t, client.AddRow(t.Context(), nil))
			expect.Equal(t, "requests", script.RequestLog(), "POST /row, POST /row")
			expect.Equal(t, "wait", script.Times[1], 9*time.Second)
			expect.Equal(t, "limit", client.Source().Snapshot().Limit, 2)
		})
	}
}

func TestOnlyARateLimitErrorCountsAsThrottling(t *testing.T) {
	for body, requests := range map[string]int{
		`{"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}`: 4,
		`{"__type":"com.example#ThrottlingException"}`:              4,
		`[{"errorCode":"REQUEST_LIMIT_EXCEEDED"}]`:                  4,
		`{"message":"throttling must be on or off"}`:                1,
		`{"throttled":false}`:                                       1,
	} {
		runSynctest(t, body, func(t *testing.T) {
			client, script := connect(t, stub.JSON(400, body))
			expect.ErrorSays(t, client.AddRow(t.Context(), nil), "400 Bad Request", body)
			expect.Equal(t, "requests", len(script.Requests), requests)
		})
	}
	for _, response := range []stub.Response{stub.JSON(404, `{}`, "X-RateLimit-Remaining", "0"), stub.JSON(401, `{}`, "Retry-After", "1"), stub.JSON(403, `{}`, "X-RateLimit-Remaining", "5")} {
		runSynctest(t, "status", func(t *testing.T) {
			client, script := connect(t, response)
			expect.Equal(t, "fails", client.AddRow(t.Context(), nil) != nil, true)
			expect.Equal(t, "requests", len(script.Requests), 1)
		})
	}
}

func TestFailureIsFinalAndShowsTheMessage(t *testing.T) {
	for _, response := range []stub.Response{stub.JSON(200, `{"success":false,"why":"licence expired for the-secret-key"}`), stub.JSON(500, `{"why":"licence expired for the-secret-key"}`, "X-Final", "1")} {
		runSynctest(t, response.Body, func(t *testing.T) {
			client, script := connect(t, response)
			err := client.AddRow(t.Context(), nil)
			expect.ErrorSays(t, err, "licence expired for [hidden]")
			e, _ := errors.AsType[*source.Error](err)
			if !errors.Is(err, source.ErrReported) || errors.Is(err, source.ErrOutcomeUnknown) || e.StatusCode != response.Status || e.CountsAs != 400 || len(script.Requests) != 1 {
				t.Errorf("got %v, counted as %d, after %s", err, e.CountsAs, script.RequestLog())
			}
			expect.Equal(t, "failures for the breaker", client.Source().Snapshot().Failed, 0)
		})
	}
}

func TestRetryRepeatsAReadAndOpensTheBreaker(t *testing.T) {
	for _, transient := range []stub.Response{stub.JSON(200, `{"state":"busy"}`), stub.JSON(200, `{}`, "X-Real-Status", "502")} {
		runSynctest(t, transient.Body, func(t *testing.T) {
			client, script := connect(t, transient, row, transient)
			got, err := client.GetRow(t.Context(), nil)
			if err != nil || *got.ID != 7 || len(script.Requests) != 2 {
				t.Fatalf("got %v, %v after %s", got, err, script.RequestLog())
			}
			if err := client.AddRow(t.Context(), nil); !errors.Is(err, source.ErrOutcomeUnknown) || len(script.Requests) != 3 {
				t.Errorf("a write gave %v after %s", err, script.RequestLog())
			}
			for range 5 {
				_, _ = client.GetRow(t.Context(), nil)
			}
			expect.Equal(t, "breaker", client.Source().Snapshot().Breaker, resilience.BreakerOpen)
		})
	}
}

func TestRetryRepeatsAWriteThatWasRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, script := connect(t, stub.JSON(423, `{}`), stub.JSON(409, `{"message":"it is there already"}`))
		expect.NoError(t, client.AddRow(t.Context(), nil))
		expect.Equal(t, "requests", len(script.Requests), 2)
		_, err := client.GetRow(t.Context(), nil)
		expect.ErrorSays(t, err, "409 Conflict") // that rule is AddRow's alone
	})
}

func TestWrongKeyUnderAnotherStatusIsTriedOnce(t *testing.T) {
	for _, rejection := range []stub.Response{stub.JSON(403, `{"message":"Invalid key."}`), {Status: 400, Type: "text/plain", Body: "Unknown API key"}} {
		runSynctest(t, rejection.Body, func(t *testing.T) {
			client, script := connect(t, rejection)
			for range 5 {
				if _, err := client.GetRow(t.Context(), nil); !errors.Is(err, source.ErrRejected) {
					t.Errorf("got %v", err)
				}
			}
			expect.Equal(t, "requests", len(script.Requests), 1)
		})
	}
}

func TestRulesApplyToStreamsAndDownloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := connect(t, stub.Response{Status: 200, Type: "application/x-ndjson", Body: "{\"id\":1}\n{\"success\":false}\n{\"id\":2}\n"}, stub.JSON(200, `{"success":false}`))
		var outcomes []string
		for _, err := range client.StreamRows(t.Context(), nil) {
			outcomes = append(outcomes, map[bool]string{false: "row", true: "reported"}[errors.Is(err, source.ErrReported)])
		}
		expect.Equal(t, "the stream", strings.Join(outcomes, " "), "row reported")
		if _, err := client.GetFile(t.Context(), nil); !errors.Is(err, source.ErrReported) {
			t.Errorf("the download gave %v", err)
		}
		expect.Equal(t, "in flight", client.Source().Snapshot().InFlight, 0)
	})
}
