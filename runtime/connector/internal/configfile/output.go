package configfile

import (
	"encoding/json"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
)

// An Output is one of the shipped outputs. Either Files or Splunk is set.
type Output struct {
	Name   string
	Files  *Files
	Splunk *Splunk
}

// Files is an output of the type "jsonl".
type Files struct {
	Type, Folder  string
	GroupReadable *bool
}

// Splunk is an output of the type "splunk".
type Splunk struct {
	splunk.Config
	Token Secret
	// TimeField names the field of a record that holds the event's time.
	TimeField string
}

func (f *File) readOutput(r *settingsfile.Reader, name, path string, raw json.RawMessage) {
	var head struct{ Type string }
	_ = json.Unmarshal(raw, &head) // a mistake leaves Type empty
	switch strings.ToLower(head.Type) {
	case "jsonl":
		files := &Files{}
		if r.Block(settingsfile.FieldsOf(files), path, raw); files.Folder == "" {
			r.Fail(path+".Folder", "missing; set it to the directory for the files")
		}
		files.Folder = f.Path(files.Folder)
		f.Outputs = append(f.Outputs, Output{Name: name, Files: files})
	case "splunk":
		f.Outputs = append(f.Outputs, Output{Name: name, Splunk: f.readSplunk(r, path, raw)})
	default:
		r.Fail(path+".Type", `want "jsonl" or "splunk"`)
	}
}

func (f *File) readSplunk(r *settingsfile.Reader, path string, raw json.RawMessage) *Splunk {
	var s struct {
		Type, TimeField, Index, Source, Sourcetype, Host string
		Connection                                       json.RawMessage
		Token                                            Secret
		MaxRequestBytes                                  *int
		AckTimeoutSeconds                                *float64
	}
	r.Block(settingsfile.FieldsOf(&s), path, raw)
	f.Secrets.add(string(s.Token))
	if s.Connection == nil {
		s.Connection = json.RawMessage("{}")
	}
	return &Splunk{splunk.Config{
		Connection: f.readConnection(r, path+".Connection", s.Connection), Index: s.Index, Source: s.Source, Sourcetype: s.Sourcetype,
		Host: s.Host, MaxRequestBytes: s.MaxRequestBytes, AckTimeoutSeconds: s.AckTimeoutSeconds,
	}, s.Token, s.TimeField}
}
