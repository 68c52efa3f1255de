package golden_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/paging-inferred/api"
	"github.com/sturdy/sturdy/runtime/source"
)

// serve returns a client of a server that has a page for each query string or body.
func serve(t *testing.T, pages map[string]string) *api.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		page, ok := pages[r.URL.RawQuery+string(body)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, page)
	}))
	t.Cleanup(server.Close)
	client, err := api.New(source.Config{BaseURL: server.URL})
	want.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func TestNestedCursorAndMainListOfAUnionAreInferred(t *testing.T) {
	client := serve(t, map[string]string{
		`{"text":"hot"}`:                         `{"alarms":["a"],"units":["u"],"meta":{"next_cursor":"c"}}`,
		`{"paging":{"cursor":"c"},"text":"hot"}`: `{"alarms":["b"]}`,
	})
	var alarms []string
	for alarm, err := range client.SearchAlarmsAll(t.Context(), &api.SearchAlarmsParams{Body: api.SearchAlarmsBody{Text: new("hot")}}) {
		want.NoError(t, err)
		alarms = append(alarms, alarm)
	}
	want.Equal(t, alarms, []string{"a", "b"})
}

func TestPageNumberInsideAnObjectParameterIsIncremented(t *testing.T) {
	const signs = `"totalElements":2,"totalPages":2}`
	first := `{"content":[1],"last":false,` + signs
	client := serve(t, map[string]string{
		"": first, "page=0": first, "page=1": first,
		"page=2": `{"content":[2],"last":true,` + signs,
		"page=3": `{"content":[],"last":true,` + signs,
	})
	var readings []float64
	for reading, err := range client.ListReadingsAll(t.Context(), &api.ListReadingsParams{}) {
		want.NoError(t, err)
		readings = append(readings, reading)
	}
	want.Equal(t, readings, []float64{1, 2})
}
