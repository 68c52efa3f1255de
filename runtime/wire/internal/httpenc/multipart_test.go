package httpenc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"os"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

const multipartBody = `body:"multipart/form-data,multipart,required" `

// wantParts reads a body with the standard library, and compares each part as
// name|filename|type|content.
func wantParts(t *testing.T, r wire.Request, want ...string) {
	t.Helper()
	_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for parts := multipart.NewReader(r.Body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), drain(t, part)))
	}
	expect.Equal(t, "parts", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func fileOf(content string) wire.File { return wire.File{Content: strings.NewReader(content)} }

type fileOrURL struct {
	File    *wire.File `wire:"variant"`
	String  *string    `wire:"variant"`
	Unknown wire.Value `wire:"unknown"`
}

type curveUpload struct {
	Color  *rgb                     `json:"color,omitzero"`
	Curve  wire.File                `json:"curve"`
	Digest []byte                   `json:"digest,omitzero"`
	Either *fileOrURL               `json:"either,omitzero"`
	Icon   wire.Nullable[wire.File] `json:"icon,omitzero"`
	ID     string                   `json:"id" wire:"readonly"`
	Pages  []wire.File              `json:"pages,omitzero"`
	Photo  *wire.File               `json:"photo,omitzero"`
	Points *int64                   `json:"points,omitzero"`
	Tags   []string                 `json:"tags,omitzero"`
	Extra  wire.Extra               `json:"-" wire:"extra"`
}

func TestPartsHaveTheDefaultTypesOfTheStandard(t *testing.T) {
	once := func(content string) wire.File { return wire.File{Content: onlyReads{strings.NewReader(content)}} }
	r := mustEncode(t, "/", tagged{multipartBody, curveUpload{
		Color: &rgb{R: 1}, Curve: once("\x00\xff\n"), Digest: []byte("hi"), Either: &fileOrURL{File: new(once("e"))},
		Icon: wire.Some(once("i")), ID: "7", Pages: []wire.File{once("1"), {Name: "2.pdf", Content: strings.NewReader("2")}},
		Points: new(int64(5)), Tags: []string{"a", "°"}, Extra: wire.Extra{"grid": jsonValue(t, "[[1],[2]]")},
	}})
	if r.GetBody != nil || r.ContentLength != -1 {
		t.Errorf("a body with a stream in it is %+v", r)
	}
	wantParts(t, r,
		`color||application/json|{"R":1,"G":0,"B":0}`,
		"points||text/plain|5",
		"tags||text/plain|a",
		"tags||text/plain; charset=utf-8|°",
		"grid||application/json|[1]",
		"grid||application/json|[2]",
		"digest||application/octet-stream|aGk=",
		"curve|curve|application/octet-stream|\x00\xff\n",
		"either|either|application/octet-stream|e",
		"icon|icon|application/octet-stream|i",
		"pages|pages|application/octet-stream|1",
		"pages|2.pdf|application/octet-stream|2")
}

func TestPartsFollowTheirEncodings(t *testing.T) {
	const encoding = `encoding:"color,type=application/xml|curve,type=application/json|pages,type=image/*%2C image/png|photo,type=image/*` +
		`|points,type=text/x-count|tags,noexplode|deep,style=deepObject|list,json"`
	r := mustEncode(t, "/", tagged{multipartBody + encoding, curveUpload{
		Color: &rgb{R: 1}, Curve: wire.File{Content: fileWith(t, "{}")}, Photo: new(fileOf("p")),
		Pages:  []wire.File{fileOf("1"), {ContentType: "image/jpeg", Content: strings.NewReader("2")}},
		Points: new(int64(5)), Tags: []string{"a b", "c&d"},
		Extra: wire.Extra{"deep": jsonValue(t, `{"a":[1]}`), "list": jsonValue(t, "[1,2]")},
	}})
	wantParts(t, r,
		"color||application/xml|"+xmlProlog+"<color><R>1</R><G>0</G><B>0</B></color>",
		"points||text/x-count|5",
		"tags||text/plain|a b,c&d",
		"deep[a][0]||text/plain|1",
		"list||application/json|[1,2]",
		"curve|curve.csv|application/json|{}",
		"pages|pages|image/png|1",
		"pages|pages|image/jpeg|2",
		"photo|photo|application/octet-stream|p")
}

func TestValuesGoBeforeFilesAndTheRootBeforeAll(t *testing.T) {
	type upload struct {
		Attachment wire.File  `json:"a"`
		Comment    string     `json:"b"`
		Metadata   rgb        `json:"c"`
		Extra      wire.Extra `json:"-" wire:"extra"`
	}
	const file, comment, metadata = "a|a|application/pdf|f", "b||text/plain|hi", `c||application/json|{"R":0,"G":0,"B":0}`
	for mediaType, want := range map[string][]string{
		"multipart/form-data":                           {comment, metadata, file},
		"multipart/mixed":                               {metadata, comment, file},
		"multipart/related":                             {metadata, comment, file},
		"multipart/related; type=%22application/pdf%22": {file, comment, metadata},
	} {
		tag := `body:"` + mediaType + `,multipart,required" encoding:"a,type=application/pdf"`
		wantParts(t, mustEncode(t, "/", tagged{tag, upload{Attachment: fileOf("f"), Comment: "hi"}}), want...)
	}
}

func TestMultipartOfSeekableFilesIsReplayed(t *testing.T) {
	twice := wire.File{Content: onlySeeks{strings.NewReader("data")}}
	body := &curveUpload{Curve: twice, Pages: []wire.File{twice, fileOf("")}}
	r := mustEncode(t, "/", tagged{multipartBody, body})
	first := drain(t, r.Body)
	wantReplay(t, r, first)
	if strings.Count(first, "\r\n\r\ndata\r\n") != 2 {
		t.Errorf("one reader in two parts gives %q", first)
	}
	if body.Curve != twice || body.Pages[0] != twice {
		t.Errorf("the caller's model has changed: %+v", body)
	}
}

func TestListBodyHasPartsWithoutNames(t *testing.T) {
	type related struct {
		Meta  rgb          `wire:"item"`
		Media wire.File    `wire:"item"`
		Rest  []wire.Value `wire:"rest"`
	}
	r := mustEncode(t, "/", tagged{`body:"multipart/related; boundary=example; type=x,multipart,required"`, related{Media: fileOf("m")}})
	if got := r.Header.Get("Content-Type"); !strings.HasPrefix(got, "multipart/related; type=x; boundary=") || strings.Contains(got, "example") {
		t.Errorf("got Content-Type %s", got)
	}
	wantParts(t, r, `||application/json|{"R":0,"G":0,"B":0}`, "|file|application/octet-stream|m")
}

func TestNamesCannotBreakOutOfAPartHeader(t *testing.T) {
	file := wire.File{Name: "é\"; x=\"\r\nX-Evil: 1", Content: strings.NewReader("c")}
	r := mustEncode(t, "/", tagged{multipartBody, map[string]wire.File{"a\"\\\n": file}})
	wantParts(t, r, `a"\%0A|é"; x="%0D%0AX-Evil: 1|application/octet-stream|c`)
}

func TestInvalidPartIsRefused(t *testing.T) {
	for want, body := range map[string]curveUpload{
		`"curve": the file has no Content`: {},
		`"photo": the file has no Content`: {Curve: fileOf(""), Photo: &wire.File{Content: (*os.File)(nil)}},
		"control character":                {Curve: wire.File{ContentType: "a/b\r\nX: 1", Content: strings.NewReader("")}},
		"separator":                        {Curve: fileOf(""), Tags: []string{"a,b"}},
	} {
		_, err := encodeFields("/", tagged{multipartBody + `encoding:"tags,noexplode"`, body})
		expect.ErrorSays(t, err, want)
	}
}

func TestFileInJSONIsBase64AndIsNotUsedUp(t *testing.T) {
	file := wire.File{Content: onlySeeks{strings.NewReader("hi")}}
	wantModel(t, "first", file, `"aGk="`)
	wantModel(t, "second", file, `"aGk="`)
	expect.Equal(t, "content", drain(t, file.Content), "hi")

	_, err := json.Marshal(wire.File{Content: onlyReads{strings.NewReader("hi")}})
	expect.ErrorSays(t, err, "seek")
}

func TestFileFromJSONLosesNothing(t *testing.T) {
	for text, content := range map[string]string{`"aGk="`: "hi", `"/media/a.png"`: "/media/a.png", `""`: "", "null": ""} {
		var file wire.File
		if err := json.Unmarshal([]byte(text), &file); err != nil {
			t.Fatal(err)
		}
		if wantModel(t, text, file, text); file.Content != nil {
			expect.Equal(t, text, drain(t, file.Content), content)
		}
	}
}
