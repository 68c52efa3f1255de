package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/sturdy/sturdy/runtime/connector/internal/configfile"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/jsonl"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
	"github.com/sturdy/sturdy/runtime/source"
)

// addOutput declares an output that the file has chosen.
func (c *Connector) addOutput(out configfile.Output) error {
	if out.Splunk != nil {
		return c.addSplunk(out.Name, *out.Splunk)
	}
	// A directory that an administrator's command had created might be closed to the service.
	if _, err := os.Stat(out.Files.Folder); !c.running && errors.Is(err, fs.ErrNotExist) {
		c.Output(jobs.Output{Name: out.Name, Send: func(context.Context, jobs.Batch) error { return err }})
		return nil
	}
	var opts []jsonl.Option
	if readable := out.Files.GroupReadable; readable != nil && *readable {
		opts = append(opts, jsonl.GroupReadable())
	}
	files, err := jsonl.Output(out.Name, out.Files.Folder, opts...)
	c.Output(files)
	return err
}

func (c *Connector) addSplunk(name string, cfg configfile.Splunk) error {
	if cfg.TimeField != "" {
		cfg.Time = timeInField(cfg.TimeField)
	}
	client, declared, err := addSource(c, name, cfg.Connection, func(connection source.Config, opts ...source.Option) (*splunk.Client, error) {
		cfg.Connection = connection
		return splunk.New(cfg.Config, string(cfg.Token), opts...)
	})
	if err == nil {
		declared.checkCredentials = client.CheckToken
		c.Output(client.Output(name))
	}
	return err
}

// timeInField returns the zero time for a record without the field, since inputs share an output.
func timeInField(name string) func(json.RawMessage) (time.Time, error) {
	return func(record json.RawMessage) (at time.Time, err error) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(record, &fields) == nil && fields[name] != nil && at.UnmarshalJSON(fields[name]) != nil {
			err = fmt.Errorf("the field %q (TimeField) is not a time in RFC 3339", name)
		}
		return at, err
	}
}
