package console_test

import (
	"context"
	"database/sql"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// callSource makes the input "logs" and the outputs call a source that respond serves.
func (f *fixture) callSource(respond http.HandlerFunc) {
	connection := source.Config{BaseURL: f.serve(respond)}
	connection.MaxRetries, connection.BackoffBaseMs, connection.BackoffMaxMs = new(5), new(600_000), new(600_000)
	connection.HeaderTimeoutMs, connection.CircuitBreakerEnabled = new(600_000), new(false)
	client, err := abbkm.New(connection, abbkm.WithBasicAuth("user", "wrong"))
	expect.NoError(f, err)
	f.Cleanup(func() { expect.NoError(f, client.Close()) })
	f.work = func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(f.Context(), cancel)() // so that the node stops at once
		_, err := client.ListTags(ctx, nil)
		return err
	}
}

func badGateway(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }

// rejectCredentials runs the node until the input "logs" is parked for credentials that were rejected
// in an earlier call. It returns the number of requests that the source has had.
func (f *fixture) rejectCredentials() *atomic.Int64 {
	var requests atomic.Int64
	f.callSource(func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); w.WriteHeader(http.StatusUnauthorized) })
	expect.ErrorSays(f, f.work(f.Context()), "credentials rejected")
	f.run()
	expect.Eventually(f, "the input is parked", func() bool { return f.status().Inputs[1].Parked == 1 })
	return &requests
}

// failSaves makes the store refuse to save settings, until the returned function is called.
func (f *fixture) failSaves() (mend func()) { return f.failInserts("sturdy_setting") }

func (f *fixture) failInserts(table string) (mend func()) {
	db, err := sql.Open("sqlite", string(f.store))
	expect.NoError(f, err)
	f.Cleanup(func() { db.Close() })
	_, err = db.Exec(`CREATE TRIGGER locked BEFORE INSERT ON ` + table + ` BEGIN SELECT RAISE(FAIL, 'database is locked'); END`)
	expect.NoError(f, err)
	return func() {
		_, err := db.Exec(`DROP TRIGGER locked`)
		expect.NoError(f, err)
	}
}

func (v *visitor) waitForOverview(text string) response {
	v.Helper()
	var overview response
	expect.Eventually(v, "the overview says "+text, func() bool {
		overview = v.get("")
		return strings.Contains(overview.text(), text)
	})
	return overview
}

func TestACallThatIsBeingRetriedIsNamedOnEveryNode(t *testing.T) {
	f := newFixture(t)
	other := openFixture(t, f.store)
	f.callSource(badGateway)
	f.run()
	other.operator("Ada").waitForOverview("input logs is failing (ListTags: 502 Bad Gateway; next try at ").
		says("logs Failing", "next try in ", " min ", "Attempt 1 of 11").lacks("All is well")
	other.operator("Ada").waitForOverview("output archive is failing").says("archive Failing", "Next retry in ", longName)
}

func TestASilentSourceIsNamedUntilItResponds(t *testing.T) {
	f, respond := newFixture(t), make(chan struct{})
	f.callSource(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-respond:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte("{}"))
		case <-r.Context().Done():
		}
	})
	call := f.work
	f.work = func(ctx context.Context) error { _ = call(ctx); return nil } // the body does not matter
	f.run()
	v := f.operator("Ada")
	v.waitForOverview("input logs is slow (ListTags: no response for over 2s; next try after it times out at ")
	v.waitForOverview("output archive is slow")
	close(respond)
	v.waitForOverview("All is well")
}

func TestAnAttemptThatHangsOutsideACallIsNamed(t *testing.T) {
	f := newFixture(t)
	f.work = func(context.Context) error { <-t.Context().Done(); return nil }
	f.run()
	f.operator("Ada").waitForOverview("output archive is slow (no progress for over 6s")
}

func TestACopyOfTheCookieEndsWithItsSessionOnEveryNode(t *testing.T) {
	f := newFixture(t)
	ada, again := f.operator("Ada"), f.operator("Ada")
	address, err := url.Parse(f.url)
	expect.NoError(f, err)
	// This console has its own authenticator, so it shares only the store.
	copies := []*visitor{f.anonymous(f.url), f.anonymous(f.serve(openFixture(t, f.store).loginTester(password)))}
	for _, v := range copies {
		v.header.Set("Cookie", ada.http.Jar.Cookies(address)[0].String())
		v.get("").is(http.StatusOK)
	}
	ada.post("?", "do=sign-out")
	for _, v := range copies {
		v.get("").is(http.StatusUnauthorized)
		v.post("?asset=icon", "do=run&of=input-logs").is(http.StatusUnauthorized)
	}
	again.get("").is(http.StatusOK)
}

func TestASignOutThatCannotBeStoredSaysSo(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	f.failSaves()
	v.post("?", "do=sign-out").is(http.StatusServiceUnavailable).says("You are signed out", "other nodes")
	v.get("").is(http.StatusUnauthorized)
}

func TestASaveThatTheStoreFailsKeepsTheForm(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	keepsTheForm := func() {
		t.Helper()
		failed := v.saveLogs("0", "yes", "3", "77").is(http.StatusServiceUnavailable)
		expect.Equal(t, "what was typed", failed.find(`id="input-logs-BackoffSeconds"[^>]* value="(.*?)"`), "77")
		expect.Equal(t, "the revision", failed.revision(), "0")
	}
	f.failSaves()
	keepsTheForm()
	expect.NoError(f, f.node.Close())
	keepsTheForm()
}

func TestAConfirmationIsShownOnceAndNeverByAURLAlone(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	link := "?" + v.saveLogs("0", "yes", "3", "77").says("Saved.").last.URL.RawQuery
	v.get(link).lacks("Saved.")
	f.operator("Grace").get(link).lacks("Saved.")
}

func TestAFormThatIsSentTwiceActsOnceAndIsConfirmedTwice(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing("out of order")()
	v, failed := f.operator("Ada"), f.failedBatches()
	for _, c := range []struct{ form, want string }{
		{"do=resend&of=output-archive&batch=" + failed[0].ID, "back in line"},
		{"do=discard&of=output-archive&confirmed=yes&batch=" + failed[1].ID, "is discarded"},
		{"do=resend-all&of=output-archive", "10 batches."},
		{"do=save&of=input-logs&revision=0&Retry=yes&MaxRetries=1&BackoffSeconds=1", "Saved."},
	} {
		for range 2 {
			v.post("?page=outputs", c.form+"&nonce=1").is(http.StatusOK).says(c.want)
		}
	}
	expect.Equal(t, "changes logged", strings.Count(f.log.String(), "made a change"), 4)
}

func TestRunNowAfterRejectedCredentialsSaysThatNothingIsSentAndUsesNoRetry(t *testing.T) {
	f := newFixture(t)
	requests := f.rejectCredentials()
	before := f.status().Inputs[1]
	f.operator("Ada").post("?page=inputs", "do=run&of=input-logs").says("logs", "nothing is sent before").lacks("told to run now")
	expect.Eventually(f, "it is parked again", func() bool { return len(f.status().Inputs[1].Recent) > len(before.Recent) })
	expect.Equal(t, "the next attempt", f.status().Inputs[1].Attempt, before.Attempt)
	expect.Equal(t, "requests", requests.Load(), 1)
}

// giveUpThenPark leaves the input "logs" with one run that was given up, and a later one that is parked.
func (f *fixture) giveUpThenPark() {
	expect.NoError(f, f.node.SaveInput(f.Context(), "logs", 0, jobs.RetrySettings{Retry: new(false)}))
	f.failWith.Store(new("out of order"))
	f.run()
	expect.Eventually(f, "it has given up", func() bool { return f.status().Inputs[1].State == jobs.StateFailed })
	expect.NoError(f, f.node.SaveInput(f.Context(), "logs", 1, jobs.RetrySettings{MaxRetries: new(3)}))
	expect.NoError(f, f.node.RunNow(f.Context(), "logs"))
	expect.Eventually(f, "it is parked, and the output has given up", func() bool {
		s := f.status()
		return s.Inputs[1].Parked == 1 && s.Outputs[0].Failed.Batches == published
	})
}

func TestACardDoesNotContradictItself(t *testing.T) {
	f := newFixture(t)
	f.giveUpThenPark()
	v := f.operator("Ada")
	v.get("?page=inputs").says("logs Gave up", "An earlier run", "Attempt 2 of 4", "capped at 15 min").lacks("no retries left")
	v.get("?page=outputs").says("archive Gave up", "Lag", "Or more, as batches were given up", longName)
}
