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
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
	"github.com/sturdy/sturdy/runtime/auth/ntlm"
	"github.com/sturdy/sturdy/runtime/source"
)

var operator = ntlm.Password(`PLANT\operator`, right)

func TestWrongPasswordCostsOneSignInAndItsCorrectionWorksAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, v := newIIS(t), plant.Holding("wrong")
		c := s.Connect(4, "", ntlm.PasswordFunc(v.Password))
		if met := c.Besiege(func(id string) error { return c.Read(id) }); met != 1 {
			t.Errorf("%d calls had the status 401, want 1", met)
		}
		s.wantCounts(0, 1, 0)
		v.Store(right)
		c.ReadAll(100)
	})
}

func TestEachConnectionSignsInOnceWithinTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.Connect(4, "", operator).ReadAll(200)
		if s.wantCounts(8, 0, 0); s.Peak() != 4 {
			t.Errorf("%d requests were in flight at most, want the cap of 4", s.Peak())
		}
	})
}

func TestEveryLegRespectsTheRateCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.perRequest = true
		s.Connect(4, `"RequestsPerSecond": 2`, operator).ReadAll(30)
		seen := s.Seen("", 0)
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

func TestWriteIsCarriedOutOnceAndWhole(t *testing.T) {
	for name, change := range map[string]func(*iis){
		"as IIS does by default":     func(*iis) {},
		"a handshake a request":      func(s *iis) { s.perRequest = true },
		"HEAD needs no sign-in":      func(s *iis) { s.openToHEAD = true },
		"only Negotiate is accepted": func(s *iis) { s.name = "Negotiate" },
	} {
		plant.Run(t, name, func(t *testing.T) {
			s := newIIS(t)
			change(s)
			if failures := plant.Together(20, s.Connect(4, "", operator).Write); failures != nil {
				t.Fatal(failures[0])
			}
			written := map[string]int{}
			for _, x := range s.Seen("/values", http.StatusOK) {
				if x.Method == http.MethodPost {
					written[x.Sent]++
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

func TestBodyWithOneLifeIsKeptForTheLastLeg(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.perRequest = true
		c := s.Connect(4, "", operator)
		for i := range 2 {
			if err := c.Upload(strings.NewReader("report")); err != nil || s.Seen("/values", http.StatusOK)[i].Sent != "report" {
				t.Fatalf("upload %d: %v", i, err)
			}
		}
	})
}

func TestConnectionLostBetweenLegsIsNoWrongPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.hangUps = 4
		c := s.Connect(4, "", operator)
		if err := c.Read("a"); errors.Is(err, auth.ErrRejected) || !strings.Contains(fmt.Sprint(err), "does not last") {
			t.Errorf("got %v", err)
		}
		c.ReadAll(1)
		s.wantCounts(1, 0, 4)
	})
}

func TestSourceWithoutNTLMIsSaidToBeSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		s.name = "Basic"
		if err := s.Connect(4, "", operator).Read("a"); !strings.Contains(fmt.Sprint(err), "no NTLM challenge") {
			t.Errorf("got %v", err)
		}
		s.Want(1, "", 0)
	})
}

func TestForbiddenObjectsFailOnlyTheirOwnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newIIS(t).Connect(4, "", operator)
		c.ReadAll(1)
		for _, err := range plant.Together(20, func(id string) error { return c.Read("forbidden" + id) }) {
			if errors.Is(err, auth.ErrRejected) {
				t.Fatal(err)
			}
		}
		c.ReadAll(20)
	})
}

func TestChangedPasswordIsNotProvenByAConnectionThatIsStillSignedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		c := s.Connect(4, "", operator)
		c.ReadAll(1)
		s.Change(func() { s.hash = "00" })
		plant.Together(200, func(id string) error { return c.Read(id) })
		if err := c.Read("a"); !errors.Is(err, auth.ErrRejected) || s.failed > 4+1 {
			t.Errorf("got %v after %d failed sign-ins", err, s.failed)
		}
	})
}

func TestOpenStreamKeepsItsConnectionToItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		c := s.Connect(4, "", operator)
		stream, err := c.Stream()
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Close()
		c.ReadAll(20)
		s.wantCounts(8, 0, 0)
	})
}

func TestOtherClientsOfTheSourceDoNotRideOnTheSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newIIS(t).Connect(4, "", operator)
		c.ReadAll(10)
		if plant.Connect(t, source.Config{}, source.WithSource(c.Source())).Read("a") == nil {
			t.Error("a client without credentials was served")
		}
	})
}

func TestTransportThatChoosesConnectionsGetsOneCallAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newIIS(t)
		wrapped := struct{ http.RoundTripper }{s.Transport()}
		plant.Connect(t, plant.Config(t, "http://plant.test", 4, ""), source.WithTransport(wrapped), source.WithAuth(operator)).ReadAll(50)
		if s.wantCounts(50, 0, 0); s.Peak() != 1 {
			t.Errorf("%d requests were in flight at once", s.Peak())
		}
	})
}
