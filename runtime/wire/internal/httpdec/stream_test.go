package httpdec_test

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

const streamLimit = 64

// collect prints the items of a stream, and fails if any follows an error.
func collect[T any](t *testing.T, items iter.Seq2[T, error]) (text string, failure error) {
	t.Helper()
	for item, err := range items {
		if failure != nil {
			t.Fatalf("the iteration goes on after %v", failure)
		}
		if failure = err; err == nil {
			text += fmt.Sprintf("%v;", item)
		}
	}
	return text, failure
}

type streamCase struct{ stream, want, failure string }

// wantStreams reads each stream whole and a byte at a time.
func wantStreams[T any](t *testing.T, read func(io.Reader, wire.Options, int64) iter.Seq2[T, error], cases []streamCase) {
	t.Helper()
	for _, c := range cases {
		for _, chop := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader} {
			got, err := collect(t, read(chop(strings.NewReader(c.stream)), wire.Options{}, streamLimit))
			if expect.Equal(t, c.stream, got, c.want); c.failure != "" {
				expect.ErrorSays(t, err, c.failure)
			} else if err != nil {
				t.Errorf("%q: %v", c.stream, err)
			}
		}
	}
}

func TestLinesAndSequencesYieldTheirItems(t *testing.T) {
	wantStreams(t, wire.ReadLines[wire.Value], []streamCase{
		{"", "", ""},
		{"\xef\xbb\xbf{\"a\":1}\r\n\n \n[2]\n3", `{"a":1};[2];3;`, ""},
		{"\x1e{\n \"a\": \"}\\\"\",\n \"b\": [\n1]\n}\n\x1e\x1e2\n\x1e\n\"x\"", `{"a":"}\"","b":[1]};2;"x";`, ""},
	})
}

func TestStreamTruncatedInAnItemIsAnError(t *testing.T) {
	const cut = "2: the stream ended in the middle"
	wantStreams(t, wire.ReadLines[wire.Value], []streamCase{
		{"1\n{\"a\":", "1;", cut},
		{"\x1e1\n\x1e{\n", "1;", cut},
		{"\x1e1\n\x1e12", "1;", cut},
		{"\x1e1\n\x1e[\n\x1e2\n", "1;", cut},
	})
	wantStreams(t, wire.ReadEvents[string], []streamCase{
		{"data:a\n\ndata:b\n", "{ message a 0s};", cut},
		{"data:a\n\nda", "{ message a 0s};", cut},
		{"data:a\n\n: ping", "{ message a 0s};", ""},
		{`{"error":"not a stream"}` + "\n", "", "not an event stream"},
		{"Session expired\n\n", "", "not an event stream"},
	})
}

func TestFailedReadYieldsNoPartOfAnItem(t *testing.T) {
	for _, broken := range []error{io.ErrUnexpectedEOF, fmt.Errorf("reset: %w", io.EOF)} {
		stream := iotest.DataErrReader(io.MultiReader(strings.NewReader("1\n12"), iotest.ErrReader(broken)))
		if got, err := collect(t, wire.ReadLines[int](stream, wire.Options{}, 0)); got != "1;" || !errors.Is(err, broken) {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestBadItemEndsTheIteration(t *testing.T) {
	wantStreams(t, wire.ReadLines[int], []streamCase{
		{"1\ntrue\n3\n", "1;", "item 2"},
		{"\n<!DOCTYPE html>\n", "", "not valid JSON"},
	})
	wantStreams(t, wire.ReadEvents[int], []streamCase{
		{"data:x\n\ndata:1\n\n", "", "event 1"},
		{"<html>\n\n", "", "not an event stream"},
	})
}

func TestItemPastTheLimitIsAnError(t *testing.T) {
	const tooLarge = "limit of 64 bytes"
	full := strings.Repeat("7", streamLimit)
	wantStreams(t, wire.ReadLines[wire.Value], []streamCase{
		{full + "\r\n" + full + "7\n", full + ";", tooLarge},
		{strings.Repeat(full, 100), "", tooLarge},
		{"\x1e[\n" + strings.Repeat("1,\n", 100), "", tooLarge},
	})
	wantStreams(t, wire.ReadEvents[string], []streamCase{
		{"data: " + full + "\n\ndata: " + full + "7\n\n", "{ message " + full + " 0s};", tooLarge},
		{strings.Repeat("data: 1\n", 100), "", tooLarge},
		{strings.Repeat(": ping\n", 100), "", ""},
	})
}

// The first four streams are examples from the HTML standard.
func TestEventsFollowTheHTMLStandard(t *testing.T) {
	wantStreams(t, wire.ReadEvents[string], []streamCase{
		{"data: YHOO\ndata: +2\ndata: 10\n\n", "{ message YHOO\n+2\n10 0s};", ""},
		{": test stream\n\ndata: first event\nid: 1\n\ndata:second event\nid\n\ndata:  third event\n\n",
			"{1 message first event 0s};{ message second event 0s};{ message  third event 0s};", ""},
		{"data\n\ndata\ndata\n\n", "{ message  0s};{ message \n 0s};", ""},
		{"event: add\ndata: 73857293\n\nevent: remove\ndata: 2153\n\n", "{ add 73857293 0s};{ remove 2153 0s};", ""},
		{"\xef\xbb\xbfdata:a\r\rdata:b\r\ndata:c\r\n\r\n", "{ message a 0s};{ message b\nc 0s};", ""},
		{"id:7\nevent:x\nretry:1500\n\nid:a\x00\nretry:+1\nretry:\nData:z\ndata:a:b\n\n", "{7 message a:b 1.5s};", ""},
	})
}

func TestEventDataIsJSONUnlessAString(t *testing.T) {
	wantStreams(t, wire.ReadEvents[[]int], []streamCase{
		{"data:[1,\ndata:2]\n\nevent:ping\ndata:\n\ndata: [DONE]\n\ndata:[3]\n\n", "{ message [1 2] 0s};", ""},
	})
}

// stallingReader fails the test if it is read again after it has given its text.
type stallingReader struct {
	t    *testing.T
	text string
}

func (r *stallingReader) Read(p []byte) (int, error) {
	if r.text == "" {
		r.t.Fatal("the reader waits for more although an item is complete")
	}
	n := copy(p, r.text)
	r.text = r.text[n:]
	return n, nil
}

func TestItemIsYieldedWithoutWaitingForTheNext(t *testing.T) {
	for _, stream := range []string{"[7]\n", "\x1e[\n7]\n"} {
		for item, err := range wire.ReadLines[[]int](&stallingReader{t, stream}, wire.Options{}, 0) {
			expect.Equal(t, stream, fmt.Sprint(item, err), "[7] <nil>")
			break
		}
	}
	for _, stream := range []string{"data:7\n\n", "data:7\r\r", "data:7\r\n\r\n"} {
		for event, err := range wire.ReadEvents[int](&stallingReader{t, stream}, wire.Options{}, 0) {
			expect.Equal(t, stream, fmt.Sprint(event.Data, err), "7 <nil>")
			break
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("\xef\xbb\xbfid:1\r\nevent:a\rdata: x\ndata\n\nretry:5\n: c\n")
	f.Add("data:a\r\r\n\ndata")
	f.Fuzz(func(t *testing.T, stream string) {
		got, err := collect(t, wire.ReadEvents[string](iotest.OneByteReader(strings.NewReader(stream)), wire.Options{}, 0))
		unix := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
		want, wantErr := collect(t, wire.ReadEvents[string](strings.NewReader(unix), wire.Options{}, 0))
		if got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("line endings or read sizes change %q, %v into %q, %v", want, wantErr, got, err)
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add("{\"a\":1}\r\n\x1e[\n\"]\\\"\"]\n\x1e12")
	f.Fuzz(func(t *testing.T, stream string) {
		got, err := collect(t, wire.ReadLines[wire.Value](iotest.OneByteReader(strings.NewReader(stream)), wire.Options{}, streamLimit))
		want, wantErr := collect(t, wire.ReadLines[wire.Value](strings.NewReader(stream), wire.Options{}, streamLimit))
		if got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("read sizes change %q, %v into %q, %v", want, wantErr, got, err)
		}
	})
}

func BenchmarkReadStreams(b *testing.B) {
	const row = `{"R":100,"G":200,"B":150}` + "\n"
	b.Run("1000 lines", func(b *testing.B) { benchmarkStream(b, row, wire.ReadLines[rgb]) })
	b.Run("1000 events", func(b *testing.B) { benchmarkStream(b, "data: "+row+"\n", wire.ReadEvents[rgb]) })
}

func benchmarkStream[T any](b *testing.B, item string, read func(io.Reader, wire.Options, int64) iter.Seq2[T, error]) {
	stream := strings.Repeat(item, 1000)
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range read(strings.NewReader(stream), wire.Options{}, 1<<20) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
