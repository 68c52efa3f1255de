package ntlm_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/auth/ntlm"
	"github.com/sturdy/sturdy/runtime/source"
)

var operator = ntlm.Password(`PLANT\operator`, rightPassword)

func TestWrongPasswordCostsOneFailedLoginAndItsCorrectionWorksAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, v := newIIS(t), authtest.NewVault("wrong")
		c := s.Connect(4, "", ntlm.PasswordFunc(v.Password))
		if unauthorized := c.WantAllRejected(func(id string) error { return c.Read(id) }); unauthorized != 1 {
			t.Errorf("%d calls had the status 401, want 1", unauthorized)
		}
		s.wantCounts(0, 1, 0)
		v.Store(rightPassword)
		c.WantReads(100)
	})
}

func TestEachConnectionAuthenticatesOnceWithinTheConcurrencyLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.Connect(4, "", operator).WantReads(200)
		if s.wantCounts(8, 0, 0); s.MaxInFlight() != 4 {
			t.Errorf("%d requests were in flight at most, want the limit of 4", s.MaxInFlight())
		}
	})
}

func TestEveryHandshakeStepRespectsTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.perRequest = true
		s.Connect(4, `"RequestsPerSecond": 2`, operator).WantReads(30)
		seen := s.Requests("", 0)
		for i := range seen[1:] {
			if gap := seen[i+1].At.Sub(seen[i].At); gap < time.Second/2 {
				t.Fatalf("request %d came %v after the one before", i+1, gap)
			}
		}
		if s.wantCounts(30, 0, 0); len(seen) > 2*30+1 {
			t.Errorf("30 calls took %d requests", len(seen))
		}
	})
}

func TestWriteIsCarriedOutOnceWithItsWholeBody(t *testing.T) {
	for name, change := range map[string]func(*iis){
		"as IIS does by default":     func(*iis) {},
		"a handshake per request":    func(s *iis) { s.perRequest = true },
		"HEAD needs no credentials":  func(s *iis) { s.publicHEAD = true },
		"only Negotiate is accepted": func(s *iis) { s.name = "Negotiate" },
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newIIS(t)
			change(s)
			if failures := authtest.Concurrently(20, s.Connect(4, "", operator).Write); failures != nil {
				t.Fatal(failures[0])
			}
			written := map[string]int{}
			for _, r := range s.Requests("/values", http.StatusOK) {
				if r.Method == http.MethodPost {
					written[r.BodyText]++
				}
			}
			for i := range 20 {
				if written[fmt.Sprint(i)] != 1 || len(written) != 20 {
					t.Fatalf("the server carried out %v", written)
				}
			}
		})
	}
}

func TestBodyThatCannotBeRewoundIsSentOnlyInTheLastStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.perRequest = true
		c := s.Connect(4, "", operator)
		for i := range 2 {
			err := c.Upload(strings.NewReader("report"))
			if err != nil || s.Requests("/values", http.StatusOK)[i].BodyText != "report" {
				t.Fatalf("upload %d: %v", i, err)
			}
		}
	})
}

func TestConnectionLostDuringAHandshakeDoesNotRejectThePassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.disconnects = 4
		c := s.Connect(4, "", operator)
		if err := c.Read("a"); errors.Is(err, auth.ErrRejected) || !strings.Contains(fmt.Sprint(err), "does not last") {
			t.Errorf("got %v", err)
		}
		c.WantReads(1)
		s.wantCounts(1, 0, 4)
	})
}

func TestSourceWithoutNTLMGivesAClearError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.name = "Basic"
		if err := s.Connect(4, "", operator).Read("a"); !strings.Contains(fmt.Sprint(err), "no NTLM challenge") {
			t.Errorf("got %v", err)
		}
		s.WantRequests(1, "", 0)
	})
}

func TestForbiddenObjectsFailOnlyTheirOwnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newIIS(t).Connect(4, "", operator)
		c.WantReads(1)
		for _, err := range authtest.Concurrently(20, func(id string) error { return c.Read("forbidden" + id) }) {
			if errors.Is(err, auth.ErrRejected) {
				t.Fatal(err)
			}
		}
		c.WantReads(20)
	})
}

func TestAuthenticatedConnectionDoesNotConfirmAChangedPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		c := s.Connect(4, "", operator)
		c.WantReads(1)
		s.WithLock(func() { s.hash = "00" })
		authtest.Concurrently(200, func(id string) error { return c.Read(id) })
		if err := c.Read("a"); !errors.Is(err, auth.ErrRejected) || s.failedLogins > 4+1 {
			t.Errorf("got %v after %d failed logins", err, s.failedLogins)
		}
	})
}

func TestOpenStreamDoesNotShareItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		c := s.Connect(4, "", operator)
		stream, err := c.Stream()
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Close()
		c.WantReads(20)
		s.wantCounts(8, 0, 0)
	})
}

func TestOtherClientsOfTheSourceCannotUseAnAuthenticatedConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newIIS(t).Connect(4, "", operator)
		c.WantReads(10)
		if authtest.Connect(t, source.Config{}, source.WithSource(c.Source())).Read("a") == nil {
			t.Error("a client without credentials was served")
		}
	})
}

func TestTransportThatChoosesConnectionsGetsOneCallAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		wrapped := struct{ http.RoundTripper }{s.Transport()}
		cfg := authtest.Config(t, "http://plant.test", 4, "")
		authtest.Connect(t, cfg, source.WithTransport(wrapped), source.WithAuth(operator)).WantReads(50)
		if s.wantCounts(50, 0, 0); s.MaxInFlight() != 1 {
			t.Errorf("%d requests were in flight at once", s.MaxInFlight())
		}
	})
}

func TestNoMessageOfTheHandshakeIsRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.Record()
		c := s.Connect(1, "", operator)
		if err := errors.Join(c.Write("a"), c.Read("a")); err != nil {
			t.Fatal(err)
		}
		const everyMessageStart = "TlRMTVNT" // "NTLMSS" in base64
		if calls := s.WantNoSecretRecorded(rightPassword, everyMessageStart); len(calls) != 2 {
			t.Errorf("got %d calls, want 2", len(calls))
		}
	})
}
