//go:build chaos

// Tagnode is a connector with one keyed input, for the chaos test's historian. It takes the same flag
// as logconnector.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

func main() {
	path := flag.String("config", "", "the configuration `file`")
	flag.Parse()
	if err := run(*path); err != nil {
		fmt.Fprintln(os.Stderr, "tagnode:", err)
		os.Exit(1)
	}
}

type value struct {
	Tag     string
	At      int64
	Version int
	// ReadAt differs in each read.
	ReadAt int64
}

func run(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var cfg struct {
		Server string
		Jobs   jobs.Config
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &cfg); err != nil {
		return err
	}
	list := func(ctx context.Context) (tags []string, err error) {
		err = post(ctx, cfg.Server+"/tags", nil, &tags)
		return tags, err
	}
	input := jobs.KeyedTimeInput("tags", "", list, func(ctx context.Context, tags []string, from, to time.Time, emit jobs.Emit[value]) error {
		var values []value
		body, err := json.Marshal(tags)
		if err == nil {
			err = post(ctx, fmt.Sprintf("%s/values/%d/%d", cfg.Server, from.UnixMilli(), to.UnixMilli()), body, &values)
		}
		for _, v := range values {
			err = errors.Join(err, emit(v))
		}
		return err
	})
	input = jobs.IdentifyBy(input, func(v value) (id, version string) { return fmt.Sprint(v.Tag, " ", v.At), fmt.Sprint(v.Version) })
	output := jobs.Output{Name: "server", Send: func(ctx context.Context, b jobs.Batch) error {
		return post(ctx, cfg.Server+"/batches/"+b.ID, b.Lines, new(bool))
	}}
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	node, err := jobs.Open(ctx, cfg.Jobs, jobs.Connector{Name: "tags", Logger: log, Inputs: []jobs.Input{input}, Outputs: []jobs.Output{output}})
	if err != nil {
		return err
	}
	log.Info("running")
	return errors.Join(node.Run(ctx), node.Close())
}

func post(ctx context.Context, url string, body []byte, result any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(result)
}
