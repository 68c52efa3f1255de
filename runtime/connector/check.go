package connector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// check is the command check. It prints a line for each step, and fails if any step has failed.
func (p *program) check(ctx context.Context) error {
	c, out := &Connector{trial: &trial{results: map[string]error{}}}, &checklist{w: p.stdout}
	return p.withConnector(c, func() error {
		if _, err := checkServer(c.file.Server); err != nil {
			return fmt.Errorf("%s: %w", p.configPath, err)
		}
		_, err := c.readSummary(ctx)
		if _, wrong := errors.AsType[*jobs.SettingError](err); wrong {
			return fmt.Errorf("%s: %w", p.configPath, err)
		}
		out.line("ok", "configuration", p.configPath)
		switch {
		case errors.Is(err, jobs.ErrStoreNotReady):
			out.line("ok", "store", c.file.Jobs.Store.String()+", which the next run creates or upgrades")
		case err != nil:
			out.fail("store", "it cannot be used.", err)
		default:
			out.line("ok", "store", c.file.Jobs.Store.String())
		}

		var checks sync.WaitGroup
		healthErrs := make([]error, len(c.sources))
		for i, s := range c.sources {
			checks.Go(func() { healthErrs[i] = s.CheckOnce(ctx) })
		}
		checks.Wait()
		inputs := c.runTrial(ctx)
		for i, s := range c.sources {
			tried, callErr := c.trial.result(s.Name)
			out.source(s, healthErrs[i], tried, callErr)
		}
		for _, in := range inputs {
			out.input(in)
		}
		if out.failed {
			return errReported
		}
		return nil
	})
}

type checklist struct {
	w      io.Writer
	failed bool
}

func (l *checklist) line(verdict, step, text string) {
	fmt.Fprintf(l.w, "%-7s %s: %s\n", verdict, step, text)
}

func (l *checklist) fail(step, text string, err error) {
	l.failed = true
	l.line("FAILED", step, text)
	fmt.Fprintf(l.w, "        The error was: %s\n", oneLine(redact.Text(err.Error())))
}

// source prints the steps up to the first that has failed, in the health check or in the call that
// tried the credentials.
func (l *checklist) source(s *declaredSource, healthErr error, tried bool, callErr error) {
	base, _ := url.Parse(s.baseURL) // the client has accepted it
	err := healthErr
	if err == nil {
		err = callErr
	}
	diagnosis := health.Diagnose(err)
	for step := health.Address; step <= health.Response; step++ {
		switch name := "source " + s.Name + ", " + step.String(); {
		case err != nil && step == diagnosis.Step:
			l.fail(name, diagnosis.Problem+". "+diagnosis.Advice, err)
			return
		case step == health.Address:
			l.line("ok", name, base.Host+" accepts connections")
		case step == health.Certificate && base.Scheme == "http":
			l.line("skipped", name, "the connection is not encrypted")
		case step == health.Certificate:
			l.line("ok", name, "accepted")
		case step == health.Credentials && (!tried || err != nil):
			l.line("skipped", name, "no call has shown whether they are accepted")
		case step == health.Credentials:
			l.line("ok", name, "accepted")
		default:
			l.line("ok", name, "the health check succeeds")
		}
	}
}

func (l *checklist) input(in inputTrial) {
	response, isResponse := errors.AsType[*source.Error](in.err)
	switch name := "input " + in.name; {
	case in.err == nil:
		l.line("ok", name, "a trial read works")
	case errors.Is(in.err, context.Canceled):
		l.line("skipped", name, "it makes a call that may change something")
	case errors.Is(in.err, context.DeadlineExceeded):
		l.line("skipped", name, "the trial read took too long")
	case health.Diagnose(in.err).Step == health.Credentials && l.failed: // the source's line has said why
	case isResponse && response.StatusCode == http.StatusNotFound:
		l.fail(name, "a trial read failed. Check the path in BaseUrl, and what the input asks for.", in.err)
	default:
		l.fail(name, "a trial read failed.", in.err)
	}
}

// oneLine keeps text from a server from controlling the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == ' ' }), " ")
}
