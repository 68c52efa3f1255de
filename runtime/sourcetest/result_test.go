package sourcetest_test

import (
	"errors"
	"io"
	"iter"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	several "github.com/sturdy/sturdy/golden/multiple-success-responses/api"
	streams "github.com/sturdy/sturdy/golden/streams/api"
	xml "github.com/sturdy/sturdy/golden/xml/api"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestADownloadIsReturnedEveryTimeAndCanBeCut(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		sourcetest.On(fake, &streams.OpDownloadBackup).Return(io.NopCloser(strings.NewReader("abcd"))).Script(sourcetest.Fault{CutBody: true})
		client := connect(t, fake, streams.New)
		for _, want := range []string{"ab", "abcd", "abcd"} {
			download, err := client.DownloadBackup(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(download)
			if download.Close(); string(got) != want || (err == nil) != (want == "abcd") {
				t.Errorf("got %q, %v, want %q", got, err, want)
			}
		}
	})
}

func TestAnUploadIsInTheCallsBody(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		stub := sourcetest.On(fake, &streams.OpUploadBackup).Return(source.NoContent{})
		content := strings.Repeat("zip", 100_000)
		err := connect(t, fake, streams.New).UploadBackup(t.Context(), &streams.UploadBackupParams{Body: strings.NewReader(content)})
		if err != nil || string(stub.Calls()[0].Body) != content {
			t.Errorf("got %v", err)
		}
	})
}

func TestTextNoContentAndXMLResultsArrive(t *testing.T) {
	fake := sourcetest.New(t)
	sourcetest.On(fake, &messagelogs.OpGetMessageLogsCount).Return(25000)
	sourcetest.On(fake, &messagelogs.OpRequestRetry).Return(source.NoContent{})
	sourcetest.On(fake, &xml.OpPutOrder).Answer(func(p *xml.PutOrderParams) (*xml.Order, error) { return &p.Body, nil })
	logs := connect(t, fake, messagelogs.New)
	if n, err := logs.GetMessageLogsCount(t.Context(), nil); n != 25000 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	var info source.ResponseInfo
	if err := logs.RequestRetry(t.Context(), &messagelogs.RequestRetryParams{}, source.CaptureResponse(&info)); err != nil ||
		info.StatusCode != http.StatusAccepted {
		t.Errorf("got %d, %v", info.StatusCode, err)
	}
	if order, err := connect(t, fake, xml.New).PutOrder(t.Context(), &xml.PutOrderParams{}); order == nil {
		t.Errorf("got %v", err)
	}
}

func TestAResultStructIsSentWithTheStatusOfItsField(t *testing.T) {
	fake := sourcetest.New(t)
	client, accepted := connect(t, fake, several.New), &several.MakeReportAcceptedResponse{Job: "j"}
	for _, c := range []struct{ given, want several.MakeReportResult }{
		{several.MakeReportResult{Accepted: accepted}, several.MakeReportResult{StatusCode: 202, Accepted: accepted}},
		{several.MakeReportResult{OK: []float64{1}}, several.MakeReportResult{StatusCode: 200, OK: []float64{1}}},
		{several.MakeReportResult{StatusCode: 202, OK: []float64{1}, Accepted: accepted},
			several.MakeReportResult{StatusCode: 202, Accepted: accepted}},
	} {
		sourcetest.On(fake, &several.OpMakeReport).Return(&c.given)
		if got, err := client.MakeReport(t.Context(), nil); !reflect.DeepEqual(got, &c.want) {
			t.Errorf("got %+v, %v, want %+v", got, err, c.want)
		}
	}
	sourcetest.On(fake, &several.OpDeleteReports).Return([]int64{7})
	if got, err := client.DeleteReports(t.Context(), nil); !slices.Equal(got, []int64{7}) || !errors.Is(err, source.ErrPartial) {
		t.Errorf("a 207 gave %v, %v", got, err)
	}
}

func TestAReplySetsTheStatusAndBothKindsOfHeader(t *testing.T) {
	fake := sourcetest.New(t)
	want := several.MakeReportHeaders{Expires: new(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)), XQueueLength: new(int64(3))}
	sourcetest.On(fake, &several.OpMakeReport).Respond(func(_ sourcetest.Call[*several.MakeReportParams],
		reply *sourcetest.Reply) (*several.MakeReportResult, error) {
		reply.Status, reply.Headers = 200, &want
		reply.Header.Set("ETag", `"1"`)
		return &several.MakeReportResult{Accepted: &several.MakeReportAcceptedResponse{}, OK: []float64{}}, nil
	})
	var got several.MakeReportHeaders
	var info source.ResponseInfo
	if _, err := connect(t, fake, several.New).MakeReport(t.Context(), nil, source.CaptureHeaders(&got),
		source.CaptureResponse(&info)); err != nil {
		t.Fatal(err)
	}
	if !got.Expires.Equal(*want.Expires) || *got.XQueueLength != 3 || info.Header.Get("ETag") != `"1"` ||
		info.StatusCode != http.StatusOK {
		t.Errorf("got %+v and %+v", got, info)
	}
}

func TestAStreamEndsBreaksOrIsCutAsFaked(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		client, stub := connect(t, fake, streams.New), sourcetest.On(fake, &streams.OpExportSamples)
		expect := func(items int, broken bool) {
			t.Helper()
			if got, err := collect(client.ExportSamples(t.Context(), nil)); len(got) != items || (err != nil) != broken {
				t.Errorf("got %d items and %v", len(got), err)
			}
		}
		stub.Return(sourcetest.Stream(streams.Sample{}, streams.Sample{}, streams.Sample{}))
		expect(3, false)
		stub.Script(sourcetest.Fault{CutBody: true})
		expect(1, true)
		stub.Return(func(yield func(streams.Sample, error) bool) {
			_ = yield(streams.Sample{}, nil) && yield(streams.Sample{}, io.ErrUnexpectedEOF)
		})
		expect(1, true)
	})
}

func TestEventsArriveBeforeTheirStreamEnds(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		type event = wire.Event[streams.Sample]
		want := event{ID: "7", Type: "sample", Retry: time.Second}
		sourcetest.On(fake, &streams.OpWatchSamples).Respond(func(c sourcetest.Call[*streams.WatchSamplesParams],
			_ *sourcetest.Reply) (iter.Seq2[event, error], error) {
			return func(yield func(event, error) bool) {
				yield(want, nil)
				<-c.HTTP.Context().Done()
			}, nil
		})
		next, stop := iter.Pull2(connect(t, fake, streams.New).WatchSamples(t.Context(), nil))
		defer stop()
		if got, err, _ := next(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
