package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// RecordSettings make a Transport write its requests and responses to a HAR file, without
// credentials or cookies. Only the file's owner can read it.
type RecordSettings struct {
	// File is the path of the file. If it is empty, nothing is recorded.
	File string `json:",omitzero"`
	// MaxBytes caps the file. A full file replaces the one older file that is kept, and a new one is
	// started. A body is cut at an eighth of MaxBytes.
	MaxBytes *int `json:",omitzero" default:"67108864" range:"4096,536870912"`
}

func (s RecordSettings) check() error {
	var errs []error
	settingsfile.CheckRanges(s, func(key, problem string) { errs = append(errs, errors.New("Record."+key+": "+problem)) })
	return errors.Join(errs...)
}

// openRecorder returns nil if recording is off.
func openRecorder(s RecordSettings, o options) (*record.Recorder, error) {
	if s.File == "" {
		return nil, nil
	}
	maxBytes := cmp.Or(s.MaxBytes, settingsfile.Defaults[RecordSettings]().MaxBytes)
	recorder, err := record.Open(s.File, *maxBytes, func(err error) {
		e := Event{Kind: EventRecordingFailed, Context: context.Background(), Err: err}
		// An operator turns recording on without changing the program, and must learn that it fails.
		if o.observers.send(e); !o.hasLogger {
			e.log(slog.Default())
		}
	})
	if err != nil {
		return nil, fmt.Errorf("Record.File: %w", err)
	}
	return recorder, nil
}

// recordUpload must be called once the request has its body.
func (x *exchange) recordUpload() {
	switch body := x.req.Body.(type) {
	case *upload:
		body.reader = x.recording.Upload(body.reader)
	case io.ReadCloser:
		if body != http.NoBody {
			x.req.Body = struct {
				io.Reader
				io.Closer
			}{x.recording.Upload(body), body}
		}
	}
}

// recordOutcome writes the exchange to the recording, or arranges for its stream to do so.
func (x *exchange) recordOutcome(o *outcome, next followUp) {
	bodyFailed := isSuccess(o.status()) && o.err != nil
	result := record.Outcome{
		Response: o.response, RespondedAt: x.t.clock.TimeOf(x.respondedAt), Body: o.buffer.content(), Incomplete: o.truncated || bodyFailed,
		Err: o.err, SignIn: x.signed.Handshake || x.signerResends && next == sendAgain,
	}
	switch {
	case o.stopped:
		result.Failure = har.Canceled
	case o.response == nil && !o.mayHaveActed:
		result.Failure = har.NotSent
	case o.response == nil, bodyFailed && !errors.Is(o.err, ErrTooLarge):
		result.Failure = har.Broken
	}
	if o.streaming {
		o.response.Body = x.recording.Stream(x.caller, result)
	} else {
		x.recording.Finish(result)
	}
}
