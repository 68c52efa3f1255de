package api

import (
	"encoding/json"
	"net/http"
	"os"
	"reflect"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/source"
)

// SUITE_LISTS maps the path of each entity set to the method that lists it.
func TestEveryEntitySetIsReadWhole(t *testing.T) {
	var lists map[string]string
	expect.NoError(t, json.Unmarshal([]byte(os.Getenv("SUITE_LISTS")), &lists))
	url, total := os.Getenv("SUITE_URL"), 0
	client := reflect.ValueOf(must.Have(New(source.Config{BaseURL: url})))
	for path, name := range lists {
		all, read := client.MethodByName(name+"All"), 0
		for _, err := range all.Call([]reflect.Value{reflect.ValueOf(t.Context()), reflect.Zero(all.Type().In(1))})[0].Seq2() {
			if read++; !err.IsNil() {
				t.Errorf("%s: %v", path, err)
			}
		}
		response, held := must.Have(http.Get(url+path+"/$count")), 0
		expect.NoError(t, json.NewDecoder(response.Body).Decode(&held))
		response.Body.Close()
		expect.Equal(t, "entities of "+path, read, held)
		total += read
	}
	if t.Logf("%d entities in %d sets", total, len(lists)); total == 0 {
		t.Error("nothing was read")
	}
}
