package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// saveLogs sends the form of the input "logs", which is configured as yes, 10 and 600.
func (v *visitor) saveLogs(revision, retry, times, backoff string) response {
	v.Helper()
	return v.post("?page=inputs", url.Values{
		"do": {"save"}, "of": {"input-logs"}, "revision": {revision}, "Retry": {retry}, "MaxRetries": {times}, "BackoffSeconds": {backoff},
	}.Encode())
}

func TestOnlyWhatDiffersIsSavedAndEachCanBeReset(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	v.get("?page=inputs").lacks("Differs", "Reset")
	v.saveLogs("0", "yes", "10", "600.0").is(http.StatusOK).says("Nothing needed saving")

	v.saveLogs("0", "yes", " 3 ", "2.5").says("logs", "Saved.",
		"How many times", "Differs from the configuration file, which says 10 Reset", "Initial back-off", "Differs from the configuration file, which says 600 s Reset",
		"2.5 s 5 s 10 s Given up after 3 retries and 17.5 s of waiting")
	expect.Equal(t, "saved", f.saved(), `{"MaxRetries":3,"BackoffSeconds":2.5}`)
	contains(t, "the log",
		f.log.String(), `operator=Ada action=save of=input-logs change="How many times: 10 to 3; Initial back-off: 600 s to 2.5 s"`)

	v.post("", "do=reset&of=input-logs&revision=1&key=MaxRetries").says("Reset to the configuration file")
	expect.Equal(t, "after a reset of one", f.saved(), `{"BackoffSeconds":2.5}`)
	v.saveLogs("2", "no", "10", "600").says("No retries")
	expect.Equal(t, "after typing the configured value", f.saved(), `{"Retry":false}`)
	v.post("", "do=reset&of=input-logs&revision=3&key=all").is(http.StatusOK).lacks("Differs")
	expect.Equal(t, "after a reset of all", f.saved(), `{}`)

	v.post("", "do=save&of=http&revision=0&ConnectTimeoutMs=1.001&MaxRetries=3&RetryIntervalMs=0").
		says("Saved.", "Differs from the configuration file, which says 10 s")
	expect.Equal(t, "saved for HTTP", f.json(f.settings().HTTP.Saved), `{"ConnectTimeoutMs":1001,"RetryIntervalMs":0}`)

	for _, form := range []string{"of=input-none&key=all", "of=source-logs&key=all", "of=input-logs&key=Schedule"} {
		v.post("", "do=reset&revision=4&"+form).is(http.StatusNotFound)
	}
}

func TestABadValueIsRefusedBesideItsFieldWithTheFormKept(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	refused := func(a response, id, typed, problem string) {
		t.Helper()
		a.is(http.StatusUnprocessableEntity).says("Nothing was saved")
		expect.Equal(t, "the value kept", a.find(`id="`+id+`"[^>]* aria-invalid="true" autofocus value="(.*?)"`), typed)
		contains(t, "the problem with "+typed, a.find(`(?s)id="`+id+`-about"(.*?)</div>`), problem)
	}
	for _, bad := range []string{"", "ten", "-1", "2.5", "1.000", "1,000", "1000001", "99999999999999999999", "NaN", "0x10", `"><b>`} {
		a := v.saveLogs("0", "yes", bad, "7")
		refused(a, "input-logs-MaxRetries", bad, "whole number from 0 to 1000000")
		expect.Equal(t, "the good value kept", a.find(`id="input-logs-BackoffSeconds"[^>]* value="(.*?)"`), "7")
	}
	for _, bad := range []string{"", "0", "-5", "NaN", "Inf", "1e3", "86401", "30 s"} {
		refused(v.saveLogs("0", "yes", "3", bad), "input-logs-BackoffSeconds", bad, "number from 0.001 to 86400")
	}
	refused(v.saveLogs("0", "yes", "3", "1,5"), "input-logs-BackoffSeconds", "1,5", "use a point")
	v.saveLogs("0", "maybe", "x", "y").is(http.StatusUnprocessableEntity).says("Choose yes or no", "Enter a whole number", "Enter a number")
	v.saveLogs("", "yes", "3", "1").is(http.StatusBadRequest)
	for bad, problem := range map[string]string{"121": "from 0.001 to 120", "1.0005": "three digits"} {
		refused(v.post("", "do=save&of=http&revision=0&MaxRetries=3&RetryIntervalMs=3&ConnectTimeoutMs="+bad), "http-ConnectTimeoutMs", bad, problem)
	}
	expect.Equal(t, "saves", f.settings().Inputs["logs"].Revision+f.settings().HTTP.Revision, 0)

	// A cap that a program has saved is kept, and what the store says about it is shown.
	expect.NoError(f, f.node.SaveInput(t.Context(), "logs", 0, jobs.RetrySettings{MaxBackoffSeconds: new(700.0)}))
	refused(v.saveLogs("1", "yes", "3", "800"), "input-logs-BackoffSeconds", "800", "700")
	v.saveLogs("1", "yes", "10", "5").is(http.StatusOK)
	expect.Equal(t, "saved", f.saved(), `{"BackoffSeconds":5,"MaxBackoffSeconds":700}`)
}

func TestTwoOperatorsDoNotOverwriteEachOtherUnknowingly(t *testing.T) {
	f := newFixture(t)
	ada, grace := f.operator("Ada"), f.operator("Grace")
	opened := grace.get("?page=inputs").revision()
	ada.saveLogs(opened, "yes", "4", "600").is(http.StatusOK)
	ada.saveLogs(opened, "yes", "4", "600").is(http.StatusOK).says("Nothing needed saving")

	// A refusal in between must not pass Grace the new revision.
	opened = grace.saveLogs(opened, "yes", "10", "oops").is(http.StatusUnprocessableEntity).revision()
	grace.post("", "do=reset&of=input-logs&key=all&revision="+opened).is(http.StatusConflict).
		says("Someone else saved", "Nothing was reset")
	conflict := grace.saveLogs(opened, "yes", "10", "45").is(http.StatusConflict).
		says("Someone else saved", "How many times", "They saved: 4", "Initial back-off", "They saved: 600 s", "Save mine over theirs")
	expect.Equal(t, "what Grace typed", conflict.find(`id="input-logs-BackoffSeconds"[^>]* value="(.*?)"`), "45")
	expect.Equal(t, "saved after the conflict", f.saved(), `{"MaxRetries":4}`)

	grace.saveLogs(conflict.revision(), "yes", "10", "45").is(http.StatusOK)
	expect.Equal(t, "saved knowingly", f.saved(), `{"BackoffSeconds":45}`)
}

func TestASettingAppliesOnAnotherNodeAndSurvivesARestart(t *testing.T) {
	first := newFixture(t)
	second := openFixture(t, first.store)
	first.operator("Ada").saveLogs("0", "yes", "10", "777").is(http.StatusOK)
	stop := second.runUntilFailing("out of order")
	in := second.status().Inputs[1]
	expect.Equal(t, "the other node's park", in.NextRun.Sub(in.Recent[0].Ended).Seconds(), 777)

	stop()
	expect.NoError(first, first.node.Close())
	expect.NoError(second, second.node.Close())
	restarted := openFixture(t, first.store).operator("Ada").get("?page=inputs")
	expect.Equal(t, "after a restart", restarted.find(`id="input-logs-BackoffSeconds"[^>]* value="(.*?)"`), "777")
}

func TestWaitsAreShownCompactlyWithTheirTotal(t *testing.T) {
	v := newFixture(t).operator("Ada")
	for _, c := range []struct{ of, retry, times, backoff, want string }{
		{"input-logs", "yes", "10", "30", "30 s 1 min 2 min 4 min 8 min 15 min × 5 Given up after 10 retries and 1 h 30 min 30 s of"},
		{"input-logs", "yes", "1", "0.001", "0.001 s Given up after 1 retry and 0.001 s of"},
		{"input-logs", "yes", "2", "1000", "16 min 40 s × 2 Given up"},
		{"input-logs", "yes", "1000000", "86400", "1 day × 1,000,000 Given up after 1,000,000 retries and 2,739 years 265 days of"},
		{"output-archive", "yes", "120", "30", "30 s × 120 Given up after 120 retries and 1 h of"},
		{"input-logs", "yes", "0", "30", "No retries"},
		{"input-logs", "no", "10", "30", "No retries"},
		{"input-logs", "yes", "10", "", "when all the values are valid"},
	} {
		v.get(fmt.Sprintf("?page=waits&of=%s&Retry=%s&MaxRetries=%s&BackoffSeconds=%s", c.of, c.retry, c.times, c.backoff)).is(http.StatusOK).
			says(c.want)
	}
	v.get("?page=waits&of=http").is(http.StatusNotFound)
}
