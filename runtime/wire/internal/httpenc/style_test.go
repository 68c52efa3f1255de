package httpenc_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

type rgb struct {
	R     int64      `json:"R"`
	G     int64      `json:"G"`
	B     int64      `json:"B"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

// serialize returns what one parameter named color puts in its place.
func serialize(at, options string, value any) (string, error) {
	path := "/"
	if at == "path" {
		path = "/{color}"
	}
	r, err := encodeFields(path, tagged{at + `:"color,required,` + options + `"`, value})
	return strings.TrimPrefix(r.Path, "/") + r.Query + r.Header.Get("Color") + r.Header.Get("Cookie"), err
}

type serialization struct {
	at, options string
	value       any
	want        string
}

func wantSerialized(t *testing.T, cases []serialization) {
	t.Helper()
	for _, c := range cases {
		got, err := serialize(c.at, c.options, c.value)
		if err != nil {
			got = "error: " + err.Error()
		}
		expect.Equal(t, fmt.Sprintf("%s %s %v", c.at, c.options, c.value), got, c.want)
	}
}

// The rows are the Style Examples of OpenAPI 3.2; "" is a cell that it leaves undefined.
func TestStylesMatchTheTableOfTheStandard(t *testing.T) {
	for _, row := range [][5]string{
		{"path", "style=matrix", ";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"},
		{"path", "style=matrix,explode", ";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"},
		{"path", "style=label", ".blue", ".blue,black,brown", ".R,100,G,200,B,150"},
		{"path", "style=label,explode", ".blue", ".blue.black.brown", ".R=100.G=200.B=150"},
		{"path", "", "blue", "blue,black,brown", "R,100,G,200,B,150"},
		{"path", "explode", "blue", "blue,black,brown", "R=100,G=200,B=150"},
		{"header", "", "blue", "blue,black,brown", "R,100,G,200,B,150"},
		{"header", "explode", "blue", "blue,black,brown", "R=100,G=200,B=150"},
		{"query", "noexplode", "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"},
		{"query", "", "color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"},
		{"query", "style=spaceDelimited", "", "color=blue%20black%20brown", "color=R%20100%20G%20200%20B%20150"},
		{"query", "style=pipeDelimited", "", "color=blue%7Cblack%7Cbrown", "color=R%7C100%7CG%7C200%7CB%7C150"},
		{"query", "style=deepObject", "", "", "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"},
		{"cookie", "noexplode", "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"},
		{"cookie", "style=cookie", "color=blue", "color=blue; color=black; color=brown", "R=100; G=200; B=150"},
	} {
		for i, value := range []any{"blue", []string{"blue", "black", "brown"}, rgb{R: 100, G: 200, B: 150}} {
			if want := row[2+i]; want != "" {
				wantSerialized(t, []serialization{{row[0], row[1], value, want}})
			}
		}
	}
}

// The values are those of RFC 6570, section 3.2.
func TestEscapingMatchesURITemplates(t *testing.T) {
	keys := jsonValue(t, `{"semi":";","dot":".","comma":","}`)
	wantSerialized(t, []serialization{
		{"path", "", "Hello World!", "Hello%20World%21"},
		{"path", "", "50%", "50%25"},
		{"path", "reserved", "Hello World!", "Hello%20World!"},
		{"path", "reserved", "50%", "50%25"},
		{"path", "", keys, "semi,%3B,dot,.,comma,%2C"},
		{"path", "explode", keys, "semi=%3B,dot=.,comma=%2C"},
		{"path", "style=matrix,explode", keys, ";semi=%3B;dot=.;comma=%2C"},
		{"path", "style=matrix,explode", []string{"a", ""}, ";color=a;color"},
		{"query", "", keys, "semi=%3B&dot=.&comma=%2C"},
		{"query", "noexplode", keys, "color=semi,%3B,dot,.,comma,%2C"},
		{"query", "", "", "color="},
		{"cookie", "", "Hello, world!", "color=Hello%2C%20world%21"},
		{"cookie", "style=cookie", "Hello%2C%20world!", "color=Hello%2C%20world!"},
	})
}

func TestCollectionFormatsWorkInEveryLocation(t *testing.T) {
	list := []string{"a,b", "c"}
	wantSerialized(t, []serialization{
		{"query", "style=tabDelimited", list, "color=a%2Cb%09c"},
		{"query", "style=pipeDelimited,explode", []string{"a|b", "c"}, "color=a%7Cb&color=c"},
		{"path", "style=pipeDelimited", list, "a%2Cb%7Cc"},
		{"path", "style=spaceDelimited", list, "a%2Cb%20c"},
		{"header", "style=pipeDelimited", list, "a,b|c"},
		{"header", "style=spaceDelimited", list, "a,b c"},
		{"header", "style=tabDelimited", list, "a,b\tc"},
		{"cookie", "", list, "color=a%2Cb; color=c"},
	})
}

func TestSeparatorInsideAnItemIsEncoded(t *testing.T) {
	wantSerialized(t, []serialization{
		{"query", "noexplode", []string{"TT1", "PT,2"}, "color=TT1,PT%2C2"},
		{"query", "noexplode,reserved", []string{"a/b", "c,d"}, "color=a/b,c%2Cd"},
		{"path", "style=label,explode", []float64{1.5, 2}, ".1%2E5.2"},
		{"path", "style=matrix,reserved", "a;b=c", ";color=a%3Bb=c"},
		{"path", "explode,reserved", map[string]string{"a=b": "c,d"}, "a%3Db=c%2Cd"},
	})
}

func TestItemThatCannotBeToldFromItsSeparatorIsRefused(t *testing.T) {
	for _, c := range []serialization{
		{"query", "style=spaceDelimited", []string{"a b"}, "' '"},
		{"query", "style=spaceDelimited,reserved", []string{"a%20b"}, "' '"},
		{"query", "style=pipeDelimited", []string{"a|b"}, "'|'"},
		{"query", "style=tabDelimited", []string{"a\tb"}, `'\t'`},
		{"query", "style=deepObject", map[string]int{"a][b": 1}, "']'"},
		{"header", "", []string{"a,b"}, "','"},
		{"header", "explode", map[string]int{"a=b": 1}, "'='"},
	} {
		_, err := serialize(c.at, c.options, c.value)
		expect.ErrorSays(t, err, "field A", "separator", c.want)
	}
}

func TestNestedValuesAreNotLost(t *testing.T) {
	nested := jsonValue(t, `{"a":{"b":1},"c":[{"d":"x y"},null,2],"e":[],"f":null}`)
	wantSerialized(t, []serialization{
		{"query", "style=deepObject", nested, "color%5Ba%5D%5Bb%5D=1&color%5Bc%5D%5B0%5D%5Bd%5D=x%20y&color%5Bc%5D%5B2%5D=2&color%5Be%5D="},
		{"query", "style=deepObject", []string{"a"}, "color%5B0%5D=a"},
		{"query", "style=deepObject", 7, "color=7"},
		{"query", "", jsonValue(t, `{"a":{"b":1},"sort":["x","y"]}`), "a=%7B%22b%22%3A1%7D&sort=x&sort=y"},
		{"query", "noexplode", [][]int{{1, 2}, {3}}, "color=%5B1%2C2%5D,%5B3%5D"},
		{"path", "", []map[string]int{{"a": 1}}, "%7B%22a%22%3A1%7D"},
	})
}

func TestObjectParameterHasTheFieldsOfAJSONRequest(t *testing.T) {
	type match struct {
		Area  *string               `json:"area,omitzero"`
		ID    string                `json:"id" wire:"readonly"`
		Kind  string                `json:"kind" wire:"const=%22alarm%22"`
		Note  wire.Nullable[string] `json:"note,omitzero"`
		Unset *bool                 `json:"unset,omitzero"`
		Extra wire.Extra            `json:"-" wire:"extra"`
	}
	value := match{Area: new("R&D"), ID: "7", Note: wire.Null[string](), Extra: wire.Extra{"$line": jsonValue(t, "2")}}
	wantSerialized(t, []serialization{{"query", "", value, "area=R%26D&kind=alarm&$line=2"}})
}

type shouted string

func (s shouted) MarshalText() ([]byte, error) { return []byte(strings.ToUpper(string(s))), nil }

func TestEveryFieldTypeHasItsText(t *testing.T) {
	type level int32
	type either struct {
		Count   *int64     `wire:"variant"`
		Names   []string   `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	type point struct {
		X    float64      `wire:"item"`
		Name string       `wire:"item"`
		Rest []wire.Value `wire:"rest"`
	}
	wantSerialized(t, []serialization{
		{"query", "", int64(9007199254740993), "color=9007199254740993"},
		{"query", "", uint64(math.MaxUint64), "color=18446744073709551615"},
		{"query", "", level(-3), "color=-3"},
		{"query", "", 1e15, "color=1000000000000000"},
		{"query", "", 0.00001, "color=0.00001"},
		{"query", "", float32(0.1), "color=0.1"},
		{"query", "", wire.Decimal("19.90"), "color=19.90"},
		{"query", "", wire.Date{Year: 2024, Month: 3, Day: 1}, "color=2024-03-01"},
		{"query", "", time.Date(2024, 3, 1, 8, 0, 0, 5e8, time.FixedZone("", 7200)), "color=2024-03-01T08%3A00%3A00.5%2B02%3A00"},
		{"query", "", []byte{0xfb, 0xff}, "color=%2B%2F8%3D"},
		{"query", "", wire.Some("a\"b"), "color=a%22b"},
		{"query", "", jsonValue(t, `"a\u00b0\n"`), "color=a%C2%B0%0A"},
		{"query", "", netip.MustParseAddr("10.0.0.1"), "color=10.0.0.1"},
		{"query", "", shouted("hi"), "color=HI"},
		{"query", "", either{Count: new(int64(3))}, "color=3"},
		{"query", "", either{Names: []string{"a", "b"}}, "color=a&color=b"},
		{"query", "noexplode", point{X: 1.5, Name: "p"}, "color=1.5,p"},
	})
}

func TestContentParameterIsSentAsJSON(t *testing.T) {
	wantSerialized(t, []serialization{
		{"query", "json", jsonValue(t, `{"lat":40.6,"long":-73.9}`), "color=%7B%22lat%22%3A40.6%2C%22long%22%3A-73.9%7D"},
		{"query", "json", "a", "color=%22a%22"},
		{"query", "json", []int{}, "color=%5B%5D"},
		{"query", "json,string", []int{1}, "color=%5B%221%22%5D"},
		{"header", "json", map[string][]string{"a": {"x\r\n", "y"}}, `{"a":["x\r\n","y"]}`},
	})
}

func TestODataDatesStayOutOfParameters(t *testing.T) {
	r, err := encodeParams("/", &struct {
		From time.Time `query:"from,required,reserved"`
		Body time.Time `body:"application/json,required"`
	}{time.Unix(1, 0).UTC(), time.Unix(1, 0)}, wire.Options{ODataDates: true})
	if err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "query", r.Query, "from=1970-01-01T00:00:01Z")
	expect.Equal(t, "body", strings.ReplaceAll(drain(t, r.Body), `\/`, "/"), `"/Date(1000)/"`)
}

func TestAnyTextComesBackFromAQuery(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a &=+,;%2F#?/[]\"\\\n\x00°😀")
	for range 500 {
		items := make([]string, 1+random.IntN(3))
		for i := range items {
			for range random.IntN(6) {
				items[i] += string(alphabet[random.IntN(len(alphabet))])
			}
		}
		r := mustEncode(t, "/", tagged{`query:"list"`, items}, tagged{`query:"one"`, &items[0]})
		got, err := url.ParseQuery(r.Query)
		if err != nil || len(got) != 2 || !slices.Equal(got["list"], items) || got.Get("one") != items[0] {
			t.Fatalf("%q is sent as %s and read as %q, %v", items, r.Query, got, err)
		}
	}
}

func TestListInsideAListHasItsOwnSeparator(t *testing.T) {
	type params struct {
		X [][]string `query:"x,noexplode,inner=pipeDelimited"`
	}
	plan, err := wire.PlanRequest("/", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	if got, err := plan.Encode(&params{[][]string{{"1", "2"}, {"3", "4"}}}, wire.Options{}); err != nil || got.Query != "x=1%7C2,3%7C4" {
		t.Errorf("got %s, %v", got.Query, err)
	}
	if _, err := plan.Encode(&params{[][]string{{"a|b"}}}, wire.Options{}); err == nil {
		t.Error("an item that holds the separator was sent")
	}
}
