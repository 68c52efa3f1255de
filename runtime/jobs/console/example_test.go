package console_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/console"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "console")
	must(err)
	defer os.RemoveAll(dir)
	node, err := jobs.Open(context.Background(), jobs.Config{Store: jobs.Store(filepath.Join(dir, "jobs.db"))}, jobs.Connector{
		Name:    "plant",
		Inputs:  []jobs.Input{jobs.NewInput("ticks", "5m", func(_ context.Context, emit jobs.Emit[int]) error { return emit(1) })},
		Outputs: []jobs.Output{{Name: "nowhere", Send: func(context.Context, jobs.Batch) error { return nil }}},
	})
	must(err)
	defer node.Close()

	// The nodes of a cluster would read one password from their configuration.
	authenticate, err := console.Password(rand.Text())
	must(err)
	handler, err := console.New(node, authenticate, console.WithTitle("North plant"))
	must(err)
	mux := http.NewServeMux()
	mux.Handle("/console/", handler)

	// A connector gives mux to its own http.Server.
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/console/", nil))
	fmt.Println("before signing in:", response.Code)
	// Output: before signing in: 401
}
