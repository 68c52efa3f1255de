package golden_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/swagger2-formdata-file/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAnyReaderIsSentAsAPartAndAnUnsetFileIsLeftOut(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	curve := wire.File{Content: iotest.OneByteReader(strings.NewReader("\x00\xff\n"))}
	want.NoError(t, client.SendCalibration(t.Context(), &api.SendCalibrationParams{Body: api.SendCalibrationBody{Curve: curve, Points: 5}}))
	want.Equal(t, src.Parts(), []stub.Part{
		{Name: "curve", FileName: "curve", ContentType: "application/octet-stream", Content: "\x00\xff\n"},
		{Name: "points", ContentType: "text/plain", Content: "5"},
	})
}
