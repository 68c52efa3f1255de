package golden_test

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/streams/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

const lines = "{\"value\":1}\n{\"value\":2.5}\n"

func TestNDJSONHasOneItemPerLine(t *testing.T) {
	samples := []api.Sample{{Value: 1}, {Value: 2.5}}
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.ImportSamples(t.Context(), &api.ImportSamplesParams{Body: samples}))
	want.Equal(t, src.Body, lines)
	src.Respond(200, "application/x-ndjson", lines)
	want.Items(t, client.ExportSamples(t.Context(), nil), samples...)
}

func TestAStreamTruncatedInsideAnItemEndsInAnError(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "application/x-ndjson", lines+`{"value":3`)
	var failed []bool
	for _, err := range client.ExportSamples(t.Context(), nil) {
		failed = append(failed, err != nil)
	}
	want.Equal(t, failed, []bool{false, false, true})
}

func TestServerSentEventsHaveTypedData(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "text/event-stream", ": hello\n\nid: 1\ndata: {\"value\":1}\n\nevent: late\ndata: {\"value\":\ndata: 2}\n\n")
	want.Items(t, client.WatchSamples(t.Context(), nil),
		wire.Event[api.Sample]{ID: "1", Type: "message", Data: api.Sample{Value: 1}},
		wire.Event[api.Sample]{ID: "1", Type: "late", Data: api.Sample{Value: 2}},
	)
	want.Equal(t, src.Header.Get("Accept"), "text/event-stream")
}

func TestBinaryBodiesAreReaders(t *testing.T) {
	const archive = "PK\x00\xff"
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.UploadBackup(t.Context(), &api.UploadBackupParams{Body: strings.NewReader(archive)}))
	want.Equal(t, src.Header.Get("Content-Type"), "application/zip")
	want.Equal(t, src.Body, archive)

	src.Respond(200, "application/zip", archive)
	download, err := client.DownloadBackup(t.Context(), nil)
	want.NoError(t, err)
	want.Content(t, download, archive)
}
