package console_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// newMetersFixture has 35 inputs, of which meter-17 and meter-31 are parked until mended is set.
func newMetersFixture(t *testing.T) (f *fixture, mended *atomic.Bool) {
	mended = new(atomic.Bool)
	var meters []jobs.Input
	for n := range 33 {
		in := jobs.NewInput(fmt.Sprintf("meter-%02d", n), "1000h", func(context.Context, jobs.Emit[int]) error {
			if (n == 17 || n == 31) && !mended.Load() {
				return errors.New("no reading")
			}
			return nil
		})
		in.Settings.BackoffSeconds = new(600.0)
		meters = append(meters, in)
	}
	f = newFixture(t, meters...)
	f.run()
	expect.Eventually(f, "every input has run", func() bool {
		for _, in := range f.status().Inputs {
			if in.LastEnded.IsZero() {
				return false
			}
		}
		return true
	})
	return f, mended
}

func (a response) inputCards() int { return strings.Count(a.body, `<section id="input-`) }

// next returns the query of the list's next page.
func (a response) next() string {
	a.t.Helper()
	return a.find(`href="([^"#]*)[^"]*" rel="next"`)
}

func TestAHandfulOfInputsHasNoSearchAndNoPager(t *testing.T) {
	v := newFixture(t).operator("Ada")
	for _, page := range []string{"", "?page=inputs"} {
		v.get(page).says("samples", "logs").lacks(`id="filter"`, `id="pager"`)
	}
}

func TestManyInputsAreSearchedFilteredAndPaged(t *testing.T) {
	f, _ := newMetersFixture(t)
	v := f.operator("Ada")
	overview := v.get("").says("All 35", "Parked 2", "Idle 33", "meter-17 Parked", "0 of 1 succeeded", "meter-31 Parked", "samples Idle", "1 to 10 of 35")
	expect.Equal(t, "cards", overview.inputCards(), 10)
	v.get(overview.next()).says("input meter-17 is parked", "meter-06 Idle", "11 to 20 of 35", "Previous", "Next")

	v.get("?page=inputs").says("input meter-31 is parked", "samples Idle", "meter-07 Idle").lacks("save-input-meter-08")
	found := v.get("?page=inputs&search=+METER-&state=idle").says("meter-00", "1 to 10 of 31 found")
	v.get(found.next()).says("meter-16 Idle", "meter-18 Idle", "11 to 20 of 31 found")
	expect.Equal(t, "parked cards", v.get(overview.find(`href="([^"#]*state=parked)`)).inputCards(), 2)
	v.get("?page=inputs&offset=999999").says("31 to 35 of 35").lacks(`rel="next"`)
	v.get("?search=%22%3E%3Cimg&state=%3Cimg").is(http.StatusOK).says("input meter-17 is parked", "No inputs match.").lacks("<img")
}

func TestALinkOrAnActionLeadsToAPageThatShowsItsInput(t *testing.T) {
	f, mended := newMetersFixture(t)
	v := f.operator("Ada")
	linked := v.get(v.get("").find(`href="([^"#]*)[^"]*">input meter-31`)).says("meter-31 Parked", "Retry settings", "1 to 10 of 35")
	expect.Equal(t, "the next page", linked.next(), "?offset=10&page=inputs")
	expect.Equal(t, "cards if the page has the input anyway", v.get("?page=inputs&input=logs").inputCards(), 10)

	const save = "do=save&of=input-meter-20&revision=0&Retry=yes&BackoffSeconds=5&MaxRetries="
	action := v.get("?page=inputs&search=meter-2").find(`id="save-input-meter-20"[^>]* action="(.*?)"`)
	v.post("", save+"x").is(http.StatusUnprocessableEntity).says("meter-20", "Nothing was saved")
	v.post(action, save+"3").says("meter-20", "Saved.", "1 to 10 of 10 found")

	mended.Store(true)
	after := v.post("?page=overview&state=parked", "do=run&of=input-meter-31").says("meter-31", "told to run now")
	expect.Eventually(f, "the input is mended", func() bool { return f.status().Inputs[33].State == jobs.StateIdle })
	v.get(after.find(`data-self="(.*?)"`)).says("meter-31 Idle", "Parked 1", "meter-17 Parked", "1 to 1 of 1 found")
}
