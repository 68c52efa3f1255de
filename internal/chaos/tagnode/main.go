//go:build chaos

// Tagnode is a connector with one keyed input, for the chaos test's historian.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func main() { connector.Main("tags", declare) }

type value struct {
	Tag     string
	At      int64
	Version int
	// ReadAt differs in each read.
	ReadAt int64
}

func declare(c *connector.Connector, s struct{ Server string }) error {
	list := func(ctx context.Context) (tags []string, err error) {
		err = post(ctx, s.Server+"/tags", nil, &tags)
		return tags, err
	}
	input := jobs.KeyedTimeInput("tags", "", list, func(ctx context.Context, tags []string, from, to time.Time, emit jobs.Emit[value]) error {
		var values []value
		body, err := json.Marshal(tags)
		if err == nil {
			err = post(ctx, fmt.Sprintf("%s/values/%d/%d", s.Server, from.UnixMilli(), to.UnixMilli()), body, &values)
		}
		for _, v := range values {
			err = errors.Join(err, emit(v))
		}
		return err
	})
	c.Input(jobs.IdentifyBy(input, func(v value) (id, version string) { return fmt.Sprint(v.Tag, " ", v.At), fmt.Sprint(v.Version) }))
	c.Output(jobs.Output{Name: "server", Send: func(ctx context.Context, b jobs.Batch) error {
		return post(ctx, s.Server+"/batches/"+b.ID, b.Lines, new(bool))
	}})
	return nil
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
