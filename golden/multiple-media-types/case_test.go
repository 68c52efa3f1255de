package golden_test

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/multiple-media-types/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestEachMethodAsksForItsMediaType(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `[{"text":"quiet"}]`)
	notes, err := client.ListNotes(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, src.Header.Get("Accept"), "application/json")
	want.Equal(t, notes, []api.Note{{Text: "quiet"}})

	src.Respond(200, "text/csv", "text\nquiet\n")
	table, err := client.ListNotesAsCSV(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, src.Header.Get("Accept"), "text/csv")
	want.Content(t, table, "text\nquiet\n")
}

func TestTheBodyFieldThatIsSetChoosesTheMediaType(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	note := api.Note{Text: "quiet"}
	want.NoError(t, client.AddNote(t.Context(), &api.AddNoteParams{Body: &note}))
	want.Equal(t, src.Header.Get("Content-Type"), "application/json")
	want.JSON(t, src.Body, `{"text":"quiet"}`)

	want.NoError(t, client.AddNote(t.Context(), &api.AddNoteParams{BodyText: new("quiet")}))
	want.Equal(t, strings.Split(src.Header.Get("Content-Type"), ";")[0], "text/plain")
	want.Equal(t, src.Body, "quiet")

	scan := wire.File{Name: "page.png", Content: strings.NewReader("\x89PNG")}
	want.NoError(t, client.AddNote(t.Context(), &api.AddNoteParams{BodyMultipart: &api.AddNoteBodyMultipart{Note: note, Scan: scan}}))
	want.Equal(t, src.Parts(), []stub.Part{
		{Name: "note", ContentType: "application/json", Content: `{"text":"quiet"}`},
		{Name: "scan", FileName: "page.png", ContentType: "image/png", Content: "\x89PNG"},
	})
}
