package console_test

import (
	"database/sql"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestProblemsAreShownFirstAndDisappearOnceFixed(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	f.runUntilFailing("out of order")
	v.get("").says("Needs attention: output archive gave up 12 batches, input logs is parked",
		"Outputs archive Gave up", "Given up 12 batches 12 records", "0 of 12 succeeded",
		"Inputs logs Parked", "Next retry in ", " min "+shown(f.status().Inputs[1].NextRun), "Attempt 2 of 11", "Last error", "out of order", "samples Idle",
		"Sources As this node", "historian Not used yet")

	f.failWith.Store(nil)
	v.post("?page=inputs", "do=run&of=input-logs").says("logs", "told to run now")
	v.post("?page=outputs", "do=send&of=output-"+longName).says(longName, "told to send now")
	v.post("?page=outputs", "do=resend-all&of=output-archive").says("archive", "back in line to be sent: 12 batches")
	expect.Eventually(f, "all is well and sent", func() bool {
		return strings.Count(f.archived.String(), "\n") == published && f.status().Inputs[1].Checkpoint == "4711" && strings.Contains(v.get("").text(), "All is well")
	})
	v.get("").
		says("Inputs samples", "logs Idle", "Checkpoint 4711", "Last error (now over)", "1 of 2 succeeded", "Succeeded", "Failed, and was parked")

	f.openBreaker()
	v.get("").says("Delayed: source historian is cut off", "Sources", "Open: next trial in", "ListTags: 502 Bad Gateway", "Inputs")
}

func TestFailedBatchesArePagedAndDiscardedOnlyAfterConfirmation(t *testing.T) {
	f := newFixture(t)
	f.runUntilFailing("out of order")()
	v, failed := f.operator("Ada"), f.failedBatches()
	first := v.get("?page=outputs").says(failed[0].ID, failed[9].ID, "1 to 10 of 12").lacks(failed[10].ID, "Older")
	next := first.find(`href="([^"#]*)[^"]*" rel="next"`)
	second := v.get(next).says(failed[10].ID, failed[11].ID, "11 to 12 of 12", "Older").lacks(failed[9].ID, "Newer")

	discard := "do=discard&of=output-archive&batch=" + failed[10].ID
	v.post(next, discard).is(http.StatusBadRequest)
	ask := second.find(`class="danger" href="(.*?)"`)
	v.get(ask).is(http.StatusOK).says("will never get these records", failed[10].ID)
	expect.Equal(t, "batches kept before the confirmation", len(f.failedBatches()), published)
	v.post(next, discard+"&confirmed=yes").says("The batch is discarded", "11 to 11 of 11")
	v.get(ask).is(http.StatusNotFound).says("no longer among")

	resend := "do=resend&of=output-archive&batch=" + failed[11].ID
	v.post(next, resend).says("back in line", "Waiting to be sent 1 batch", failed[0].ID)
	v.post(next, resend).is(http.StatusNotFound).says("archive", "no longer among")
	expect.Equal(t, "batches kept", len(f.failedBatches()), published-2)

	for _, offset := range []string{"-1", "x", "99999999999999999999999"} {
		v.get("?page=outputs&output=archive&offset=" + offset).is(http.StatusOK).says(failed[0].ID)
	}
}

func TestTextStaysTextAndNoSecretIsShown(t *testing.T) {
	const hostile = `</p><img src=x onerror=alert(1)>'{{.}}`
	f := newFixture(t)
	f.runUntilFailing(hostile + ` Get "https://SECRET:SECRET@km.example/tags?key=SECRET": EOF; postgres://db.example/SECRET`)()
	v := f.operator("<img src=y>")
	queries, _ := f.routes()
	for _, query := range append(queries, "?page=inputs&notice=<img&output="+url.QueryEscape(`"><img`)) {
		v.get(query).lacks("<img", "SECRET", "db.example", string(f.store), password)
	}
	for _, query := range []string{"", "?page=inputs", "?page=outputs", queries[0]} {
		v.get(query).says("<img src=y>", hostile, `Get "https://[hidden]@km.example/tags?[hidden]": EOF`)
	}
	v.get("").says("samples", "Checkpoint A paging position Not shown")
}

func TestAStoreThatCannotBeReadIsReportedOnEveryPage(t *testing.T) {
	f := newFixture(t)
	v := f.operator("Ada")
	expect.NoError(f, f.node.Close())
	for _, page := range pages {
		v.get(page).is(http.StatusServiceUnavailable).
			says("The job store cannot be read").lacks("All is well", "database is closed", "has no inputs")
	}
	v.get("").says("Sources", "historian")
	v.saveLogs("0", "yes", "1", "1").is(http.StatusServiceUnavailable).says("Nothing was changed")
	v.post("", "do=run&of=input-logs").is(http.StatusServiceUnavailable).says("may not have been made")
	expect.Equal(t, "log lines about the outage",
		strings.Count(f.log.String(), `the store cannot be read" error="sql: database is closed"`), 1)
}

func TestAStoreThatCanBeReadButNotWrittenIsReported(t *testing.T) {
	f := newFixture(t)
	db, err := sql.Open("sqlite", string(f.store))
	expect.NoError(f, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TRIGGER disk_full BEFORE UPDATE ON sturdy_flow BEGIN SELECT RAISE(FAIL, 'SECRET'); END`)
	expect.NoError(f, err)
	f.run()
	v := f.operator("Ada")
	expect.Eventually(f, "the page says so", func() bool { return strings.Contains(v.get("").text(), "The job store is failing") })
	v.get("").says("Inputs").lacks("SECRET")
}

func TestSigningOutEndsTheSession(t *testing.T) {
	v := newFixture(t).operator("Ada")
	v.get("").says("Ada Sign out")
	v.post("?", "do=sign-out").is(http.StatusUnauthorized).says("Sign in")
	v.get("").is(http.StatusUnauthorized)
}
