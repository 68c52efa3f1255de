package source_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

type reading struct {
	ID       string     `json:"id"`
	Value    float64    `json:"value"`
	Password int64      `json:"password,omitzero"`
	Extra    wire.Extra `json:"-" wire:"extra"`
}

type readingPage struct {
	Items wire.Value `json:"items"`
	Next  *string    `json:"next,omitzero"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

type cursorParams struct {
	Cursor *string `query:"cursor"`
}

var jsonSuccess = []source.Response{{Status: "200", Media: "application/json"}}

// respondingWith returns a client whose server sends the bodies in turn.
func respondingWith(t *testing.T, cfg source.Config, logger *slog.Logger, bodies ...string) *source.Conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, bodies[0])
		bodies = bodies[1:]
	}))
	t.Cleanup(server.Close)
	cfg.BaseURL = server.URL
	conn, err := source.Connect(&source.API{Name: "plant"}, cfg, []source.Option{source.WithAuth(auth.Bearer("s3cr3t-token")), source.WithLogger(logger)})
	expect.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func listReadings(t *testing.T, conn *source.Conn) ([]reading, error) {
	return source.Call(t.Context(), conn, &source.Op[*struct{}, []reading]{Name: "List", Method: "GET", Path: "/", Responses: jsonSuccess}, nil, nil)
}

func TestDecodingErrorListsEachKindOfMismatchOnce(t *testing.T) {
	body := `[{"id":"a","value":1,"privateKey":"hunter23"},{"value":"high"},7,{"value":"low"},{"id":null,"value":2,"password":"hunter22"}]`
	_, err := listReadings(t, respondingWith(t, source.Config{}, nil, body))
	decoding, _ := errors.AsType[*wire.DecodeError](err)
	var got []string
	for _, m := range decoding.Mismatches {
		got = append(got, m.String())
	}
	expect.Equal(t, "mismatches", strings.Join(got, "\n"), `$[1].value: want a number (found "high"), 2 times
$[1].id: a required field is missing, 2 times
$[4].id: null, but not declared nullable
$[4].password: want a number (found [hidden])
$[2]: want an object (found 7)`)
	expect.ErrorSays(t, err, `the body begins [{"id":"a"`, `add "reading.Value: raw" and "reading.ID: optional" and "reading.Password: raw" under relax`)
	failure, _ := errors.AsType[*source.Error](err)
	if kept := err.Error() + string(failure.Body); strings.Contains(kept, "hunter2") || !strings.Contains(string(failure.Body), `"low"`) {
		t.Errorf("the error keeps %s", kept)
	}
}

func TestAnErrorInPlaceOfAnObjectIsShownWithoutAdviceToRelax(t *testing.T) {
	cfg := source.Config{}
	cfg.OptionalFields = []string{"*.*"}
	_, err := listReadings(t, respondingWith(t, cfg, nil, `[{"fault":"licence expired for s3cr3t-token"}]`))
	expect.ErrorSays(t, err, `{"fault":"licence expired for [hidden]"}`)
	expect.Equal(t, "advises to relax", strings.Contains(err.Error(), "relax"), false)
}

func TestOptionalFieldsMayBeMissingAndEachUseIsCountedAndLogged(t *testing.T) {
	cfg, err := source.ParseConfig([]byte(`{"BaseUrl":"http://plant.test","VForge":{"Http":{"OptionalFields":["Reading.V*"]}}}`))
	expect.NoError(t, err)
	var log strings.Builder
	conn := respondingWith(t, cfg, slog.New(slog.NewTextHandler(&log, nil)), `[{"id":"a"},{"id":"b","value":null},{"id":"c","value":3}]`, `[{"id":"a"},{"value":1}]`)
	readings, err := listReadings(t, conn)
	expect.NoError(t, err)
	expect.Equal(t, "values", fmt.Sprint(readings[0].Value, readings[1].Value, readings[2].Value), "0 0 3")
	_, err = listReadings(t, conn)
	expect.ErrorSays(t, err, "$[1].id: a required field is missing")
	expect.Equal(t, "uses", fmt.Sprint(conn.Source().MissingFields()), "map[reading.Value:2]")
	expect.ErrorSays(t, errors.New(log.String()), "level=WARN", "field=reading.Value times=2")

	_, err = source.ParseConfig([]byte(`{"BaseUrl":"http://plant.test","VForge":{"Http":{"OptionalFields":["value"]}}}`))
	expect.ErrorSays(t, err, `OptionalFields: "value" is not a Go type and field`)
}

func TestListThatIsRelaxedToRawIsPaged(t *testing.T) {
	op := &source.Op[*cursorParams, *readingPage]{Name: "List", Method: "GET", Path: "/", Responses: jsonSuccess,
		Paging: &paging.Rule{Style: paging.Cursor, Items: []string{"items"}, Next: []string{"next"}, Param: []string{"Cursor"}}}
	conn := respondingWith(t, source.Config{}, nil, `{"items":[1,"a"],"next":"x"}`, `{"items":[{}],"next":"y"}`, `{"items":{"a":1}}`)
	var got []string
	var last error
	for item, err := range source.All[wire.Value](t.Context(), conn, op, nil, nil) {
		got, last = append(got, item.String()), err
	}
	expect.Equal(t, "items", strings.Join(got, " "), `1 "a" {} <absent>`)
	expect.ErrorSays(t, last, "paging needs a list at $.items")
}
