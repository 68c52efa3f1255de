package golden_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-metadata-v4/api"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/odata/batch"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A service gives each $batch the next of its responses. "lost" loses one.
type service struct {
	responses []string
	bodies    []string
	times     []time.Time
}

func (s *service) serve(w http.ResponseWriter, req *http.Request, body string) {
	if req.URL.Path != "/service/$batch" {
		return
	}
	next := s.responses[len(s.bodies)]
	if s.bodies, s.times = append(s.bodies, body), append(s.times, time.Now()); next == "lost" {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "multipart/mixed; boundary=b")
	fmt.Fprint(w, strings.ReplaceAll(next, "\n", "\r\n"))
}

// requests returns the request lines of each $batch.
func (s *service) requests() (all []string) {
	for _, body := range s.bodies {
		all = append(all, strings.Join(regexp.MustCompile(`(?m)^(GET|POST|PATCH|DELETE) \S+`).FindAllString(body, -1), ", "))
	}
	return all
}

func multipartOf(boundary string, parts ...string) string {
	return "--" + boundary + "\n" + strings.Join(parts, "\n--"+boundary+"\n") + "\n--" + boundary + "--\n"
}

func responses(parts ...string) string { return multipartOf("b", parts...) }

func changeSet(parts ...string) string {
	return "Content-Type: multipart/mixed; boundary=c\n\n" + multipartOf("c", parts...)
}

func part(contentID string, status int, body string, headers ...string) string {
	if contentID != "" {
		contentID = "Content-ID: " + contentID + "\n"
	}
	return fmt.Sprintf("Content-Type: application/http\n%s\nHTTP/1.1 %d X\nContent-Type: application/json\n%s\n%s", contentID, status, strings.Join(headers, ""), body)
}

func create(to batch.Group, name string) *batch.Part[*api.Machine] {
	return batch.Add(to, &api.OpCreateMachines, &api.CreateMachinesParams{Body: api.Machine{Name: wire.Some(name)}})
}

func nameOf(t *testing.T, p *batch.Part[*api.Machine]) string {
	t.Helper()
	machine, err := p.Result()
	want.NoError(t, err)
	return machine.Name.Or("")
}

func wantIs(t *testing.T, err error, reasons ...error) {
	t.Helper()
	for _, reason := range reasons {
		if !errors.Is(err, reason) {
			t.Errorf("got %v, want %v", err, reason)
		}
	}
}

func errorOf[R any](p *batch.Part[R]) error {
	_, err := p.Result()
	return err
}

func TestBatchIsWrittenAsTheStandardSays(t *testing.T) {
	s := &service{responses: []string{responses(part("", 200, "7"), changeSet(part("3", 201, `{"Name":"b"}`), part("2", 201, `{"Name":"a"}`)))}}
	b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
	count := batch.Add(b, &api.OpCountMachines, &api.CountMachinesParams{Filter: "Name eq 'a\r\nb'"})
	set := b.ChangeSet()
	first, second := create(set, "a"), create(set, "b")
	wantIs(t, errorOf(first), batch.ErrNotRun)
	want.NoError(t, b.Send(t.Context()))
	n, err := count.Result()
	want.NoError(t, err)
	want.Equal(t, fmt.Sprint(n, nameOf(t, first), nameOf(t, second)), "7ab")

	post := func(id, name string) string {
		return "Content-ID: " + id + "\nContent-Transfer-Encoding: binary\nContent-Type: application/http\n\nPOST Machines HTTP/1.1\n" +
			"Accept: application/json;IEEE754Compatible=true\nContent-Length: 12\nContent-Type: application/json\n" +
			"Odata-Maxversion: 4.0\nOdata-Version: 4.0\n\n{\"Name\":\"" + name + "\"}"
	}
	wanted := multipartOf("batch",
		"Content-Transfer-Encoding: binary\nContent-Type: application/http\n\nGET Machines/$count?$filter=Name%20eq%20%27a%0D%0Ab%27 HTTP/1.1\n"+
			"Accept: text/plain\nOdata-Maxversion: 4.0\n\n\n",
		"Content-Type: multipart/mixed;boundary=changeset\n\n"+multipartOf("changeset", post("2", "a"), post("3", "b")))
	want.Equal(t, regexp.MustCompile(`_[A-Z2-7]{26}`).ReplaceAllString(s.bodies[0], ""), strings.ReplaceAll(wanted, "\n", "\r\n"))
	want.Error(t, b.Send(t.Context()), "sent already")
}

func TestFailedChangeSetFailsAllItsParts(t *testing.T) {
	s := &service{responses: []string{responses(part("", 200, "{}"), part("3", 412, `{"error":{"code":"E","message":"stale"}}`))}}
	b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
	site := batch.Add(b, &api.OpGetSite, nil)
	set := b.ChangeSet()
	created := create(set, "a")
	updated := batch.Add(set, &api.OpUpdateMachines, &api.UpdateMachinesParams{ID: id, IfMatch: "1"})
	skipped := create(b, "b")
	err := b.Send(t.Context())
	wantIs(t, err, source.ErrPartial, odata.ErrConflict)
	want.Error(t, err, "3 of 4 requests in the batch failed; request 3: api.UpdateMachines: PATCH /Machines({ID}): 412")
	want.NoError(t, errorOf(site))
	wantIs(t, errorOf(created), batch.ErrRolledBack)
	wantIs(t, errorOf(skipped), batch.ErrNotRun)
	document, _ := errors.AsType[*odata.Error](errorOf(updated))
	want.Equal(t, document.Message, "stale")
}

func TestOnlyPartsThatMayBeRepeatedAreSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{responses: []string{
			responses(part("", 500, ""), changeSet(part("", 201, `{"Name":"a"}`)), part("", 429, "", "Retry-After: 40\n"), part("", 500, "")),
			responses(part("", 200, "{}"), changeSet(part("", 201, `{"Name":"b"}`))),
		}}
		b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
		site, done, throttled, failed := batch.Add(b, &api.OpGetSite, nil), create(b, "a"), create(b, "b"), create(b, "c")
		wantIs(t, b.Send(t.Context()), source.ErrPartial, source.ErrOutcomeUnknown)
		want.NoError(t, errorOf(site))
		want.Equal(t, nameOf(t, done)+nameOf(t, throttled), "ab")
		wantIs(t, errorOf(failed), source.ErrOutcomeUnknown)
		want.Equal(t, s.requests()[1], "GET Site, POST Machines")
		want.Equal(t, strings.Contains(s.bodies[1], `"b"`) && s.times[1].Sub(s.times[0]) >= 40*time.Second, true)
	})
}

func TestPartIsRepeatedOnlyAsOftenAsACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := responses(part("", 503, ""))
		s := &service{responses: []string{busy, busy, busy, busy}}
		b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
		batch.Add(b, &api.OpGetSite, nil)
		want.Error(t, b.Send(t.Context()), "503 Service Unavailable after 4 attempts")
	})
}

func TestWriteIsNotRepeatedBehindALaterWriteToTheSameEntity(t *testing.T) {
	s := &service{responses: []string{responses(part("", 429, ""), changeSet(part("", 204, "")))}}
	b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
	earlier := batch.Add(b, &api.OpUpdateMachines, &api.UpdateMachinesParams{ID: id})
	batch.Add(b, &api.OpUpdateMachines, &api.UpdateMachinesParams{ID: id})
	wantIs(t, b.Send(t.Context()), source.ErrPartial)
	want.Error(t, errorOf(earlier), "429")
}

func TestLostBatchIsRepeatedOnlyWithoutWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{responses: []string{"lost", responses(part("", 200, "{}")), "lost"}}
		client := stub.ConnectHandler(t, api.New, s.serve)
		reads, writes := client.NewBatch(), client.NewBatch()
		batch.Add(reads, &api.OpGetSite, nil)
		want.NoError(t, reads.Send(t.Context()))
		created := create(writes, "a")
		wantIs(t, writes.Send(t.Context()), source.ErrOutcomeUnknown)
		wantIs(t, errorOf(created), source.ErrOutcomeUnknown)
		want.Equal(t, s.requests(), []string{"GET Site", "GET Site", "POST Machines"})
	})
}

func TestWriteWithoutItsResponseHasAnUnknownOutcome(t *testing.T) {
	ok := part("1", 201, "{}")
	for _, response := range []string{
		"", "<p>Done</p>", responses(changeSet(ok)), responses(changeSet(ok, part("9", 201, "{}"))), responses(changeSet(ok, ok), ok),
		responses(changeSet(part("1", 400, "{}"), part("2", 201, "{}"))),
		strings.TrimSuffix(responses(changeSet(ok, part("2", 201, "{}"))), "--b--\n"), responses("Content-Type: application/http\n\nOK"),
	} {
		s := &service{responses: []string{response}}
		b := stub.ConnectHandler(t, api.New, s.serve).NewBatch()
		set := b.ChangeSet()
		create(set, "a")
		second := create(set, "b")
		wantIs(t, b.Send(t.Context()), source.ErrOutcomeUnknown)
		wantIs(t, errorOf(second), source.ErrOutcomeUnknown)
	}
}

func TestBatchWithABadRequestSendsNothing(t *testing.T) {
	s := &service{}
	client := stub.ConnectHandler(t, api.New, s.serve)
	b := client.NewBatch()
	good := create(b, "a")
	batch.Add(b, &api.OpGetMachines, &api.GetMachinesParams{ID: "?"})
	want.Error(t, b.Send(t.Context()), "is not an Edm.Guid")
	wantIs(t, errorOf(good), batch.ErrNotRun)

	b = client.NewBatch()
	batch.Add(b.ChangeSet(), &api.OpGetSite, nil)
	want.Error(t, b.Send(t.Context()), "a change set can hold only writes")
	want.NoError(t, client.NewBatch().Send(t.Context()))
	want.Equal(t, s.bodies, nil)
}

func TestFakeGivesEachPartToItsStub(t *testing.T) {
	fake := sourcetest.New(t)
	client, err := api.New(fake.Config(), fake.Option())
	want.NoError(t, err)
	defer client.Close()
	sourcetest.On(fake, &api.OpCreateMachines).Answer(func(p *api.CreateMachinesParams) (*api.Machine, error) {
		if p.Body.Name.Or("") == "bad" {
			return nil, sourcetest.Fault{Status: http.StatusConflict}
		}
		return &p.Body, nil
	})
	b := client.NewBatch()
	alone, set := create(b, "a"), b.ChangeSet()
	undone, refused := create(set, "b"), create(set, "bad")
	wantIs(t, b.Send(t.Context()), source.ErrPartial)
	want.Equal(t, nameOf(t, alone), "a")
	wantIs(t, errorOf(undone), batch.ErrRolledBack)
	want.Error(t, errorOf(refused), "409")
}
