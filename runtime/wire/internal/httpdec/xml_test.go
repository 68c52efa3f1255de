package httpdec_test

import (
	"encoding/json"
	"io"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

const xmlProlog = `<?xml version="1.0" encoding="UTF-8"?>`

type xmlPump struct {
	Alarms  []string               `json:"alarms,omitzero" wire:"xml=alarm,wrap=alarms"`
	Colors  []rgb                  `json:"colors,omitzero" wire:"xml=color"`
	Flow    wire.Nullable[float64] `json:"flow,omitzero"`
	ID      int64                  `json:"id" wire:"attr"`
	Lines   []int64                `json:"lines,omitzero" wire:"attr"`
	Maker   *string                `json:"maker,omitzero" wire:"xml=Maker,xmlns=urn:m"`
	Name    string                 `json:"name"`
	Running *bool                  `json:"running,omitzero"`
	Since   *time.Time             `json:"since,omitzero"`
	Spare   *xmlPump               `json:"spare,omitzero"`
	Extra   wire.Extra             `json:"-" wire:"extra"`
}

// These tests cover httpenc too, because most of them check that XML survives a round trip.

func readXML(text string, into any) error {
	return wire.Options{}.DecodeBody(wire.FormatXML, "application/xml", []byte(text), into)
}

func writeXML(options string, value any) (string, error) {
	tag := reflect.StructTag(`body:"application/xml,xml,required,` + options + `"`)
	params := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Body", Type: reflect.TypeOf(value), Tag: tag}}))
	params.Elem().Field(0).Set(reflect.ValueOf(value))
	plan, err := wire.PlanRequest("/", params.Type().Elem())
	if err != nil {
		return "", err
	}
	r, err := plan.Encode(params.Interface(), wire.Options{})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	_, err = io.Copy(&text, r.Body)
	return strings.TrimPrefix(text.String(), xmlProlog), err
}

// wantXMLBothWays checks that document and the JSON want are the same T.
func wantXMLBothWays[T any](t *testing.T, options, document, want string) {
	t.Helper()
	var value T
	if err := readXML(document, &value); err != nil {
		t.Errorf("%s: %v", document, err)
		return
	}
	wantModel(t, document, value, want)
	written, err := writeXML(options, value)
	if err != nil {
		t.Error(err)
	}
	expect.Equal(t, want, written, document)
}

func TestXMLFollowsTheTagsBothWays(t *testing.T) {
	wantXMLBothWays[xmlPump](t, "root=Pump,xmlns=urn:p",
		`<Pump xmlns="urn:p" id="9007199254740993" lines="1 2"><alarms><alarm>7</alarm></alarms><color><R>1</R><G>2</G><B>3</B></color>`+
			`<flow xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"></flow><Maker xmlns="urn:m">ABB</Maker>`+
			`<name> a&#xA;&#34;b </name><running>true</running><since>2024-03-01T08:00:00Z</since><spare id="2"><alarms></alarms><name></name></spare></Pump>`,
		`{"alarms":["7"],"colors":[{"R":1,"G":2,"B":3}],"flow":null,"id":9007199254740993,"lines":[1,2],"maker":"ABB",`+
			`"name":" a\n\"b ","running":true,"since":"2024-03-01T08:00:00Z","spare":{"alarms":[],"id":2,"name":""}}`)
	wantXMLBothWays[[]rgb](t, "root=colors", `<colors><rgb><R>1</R><G>2</G><B>3</B></rgb></colors>`, `[{"R":1,"G":2,"B":3}]`)
	wantXMLBothWays[[][]int](t, "root=grid,xml=n", `<grid><n><n>1</n><n>2</n></n><n></n></grid>`, `[[1,2],[]]`)
	wantXMLBothWays[map[string]float64](t, "root=m", `<m><a>1.5</a></m>`, `{"a":1.5}`)
	wantXMLBothWays[wire.Decimal](t, "root=d", `<d>19.90</d>`, `19.90`)
}

func TestXMLHasPrefixesAndText(t *testing.T) {
	type price struct {
		Amount   float64    `json:"amount" wire:"xml=#text"`
		Currency string     `json:"currency" wire:"attr,xml=c:code,xmlns=urn:c"`
		Lang     string     `json:"lang" wire:"attr,xmlns=http://www.w3.org/XML/1998/namespace"`
		Extra    wire.Extra `json:"-" wire:"extra"`
	}
	wantXMLBothWays[price](t, "root=p:price,xmlns=urn:p",
		`<p:price xmlns:p="urn:p" xmlns:c="urn:c" c:code="EUR" xml:lang="de">7.5</p:price>`, `{"amount":7.5,"currency":"EUR","lang":"de"}`)
}

func TestUnknownXMLIsKeptInExtraAndSentBack(t *testing.T) {
	wantXMLBothWays[xmlPump](t, "root=p",
		`<p id="1" rev="3"><name>n</name><size unit="m">4</size><tag>a</tag><tag>b</tag><name xmlns="urn:x">other</name><colors>c</colors></p>`,
		`{"id":1,"name":"n","@rev":"3","size":{"@unit":"m","#text":"4"},"tag":["a","b"],"{urn:x}name":"other","{}colors":"c"}`)
}

func TestAttributesOfAScalarOrAListAreKeptInTheParentsExtraAndSentBack(t *testing.T) {
	wantXMLBothWays[xmlPump](t, "root=p",
		`<p id="1"><alarms count="2"><alarm>a</alarm><alarm level="9">b</alarm></alarms><flow quality="bad">0</flow><name xml:lang="de">n</name>`+
			`<spare id="2"><name xmlns:ns1="urn:a@b" ns1:by="me">s</name></spare></p>`,
		`{"alarms":["a","b"],"flow":0,"id":1,"name":"n","spare":{"id":2,"name":"s","name@{urn:a@b}by":"me"},`+
			`"alarms@count":"2","alarms[1]@level":"9","flow@quality":"bad","name@{http://www.w3.org/XML/1998/namespace}lang":"de"}`)

	type series struct {
		Last   *float64   `json:"last,omitzero"`
		Values []float64  `json:"values" wire:"xml=v"`
		Extra  wire.Extra `json:"-" wire:"extra"`
	}
	wantXMLBothWays[series](t, "root=s",
		`<s><v quality="bad">0</v><last xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true" quality="lost"></last></s>`,
		`{"values":[0],"last@quality":"lost","values[0]@quality":"bad"}`)

	_, err := writeXML("root=s", series{Extra: wire.Extra{"values[3]@quality": jsonValue(t, `"bad"`)}})
	expect.ErrorSays(t, err, `"values[3]"`, "no such element")
}

func TestAttributeWithNoPlaceToBeKeptIsAnError(t *testing.T) {
	for document, into := range map[string]any{
		`<v quality="bad">0</v>`:        new(float64),
		`<l quality="bad"><v>0</v></l>`: new([]float64),
		`<l><v quality="bad">0</v></l>`: new([]float64),
		`<m><v quality="bad">0</v></m>`: new(map[string]float64),
	} {
		expect.ErrorSays(t, readXML(document, into), `"quality"`, "describe the element as an object")
	}
	var got float64
	const typed = `<v xmlns="urn:v" xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:type="double" xml:space="preserve">7</v>`
	if err := readXML(typed, &got); err != nil || got != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestXMLThatAModelWouldDropIsAnError(t *testing.T) {
	expect.ErrorSays(t, readXML(`<l>truncated<v>1</v></l>`, new([]int)), "text beside its items")
	expect.ErrorSays(t, readXML(`<l><add>1</add><remove>2</remove></l>`, new([]wire.Value)), "both <add> and <remove>")
	expect.ErrorSays(t, readXML(`<Error><Code>7</Code></Error>`, new(optionalName)), "<Error> document")
	if err := readXML(`<Error><name>n</name></Error>`, new(optionalName)); err != nil {
		t.Errorf("a declared error gave %v", err)
	}
}

func TestXMLUnionIsReadAsItsVariant(t *testing.T) {
	type limit struct {
		Kind  string     `json:"kind" wire:"attr"`
		Level float64    `json:"level"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	type trip struct {
		Kind  string     `json:"kind" wire:"attr"`
		Level []string   `json:"level" wire:"xml=step"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	type alarm struct {
		Limit   *limit     `wire:"variant,when=limit"`
		Trip    *trip      `wire:"variant,when=trip"`
		Unknown wire.Value `wire:"unknown,by=kind"`
	}
	wantXMLBothWays[[]alarm](t, "root=l,xml=a", `<l><a kind="trip"><step>1</step></a><a kind="limit"><level>1</level></a><a kind="trip"></a></l>`,
		`[{"kind":"trip","level":["1"]},{"kind":"limit","level":1},{"kind":"trip","level":[]}]`)

	var unknown alarm
	expect.NoError(t, readXML(`<a kind="new"><level>1</level></a>`, &unknown))
	expect.Equal(t, "an unknown discriminator", unknown.Unknown.String(), `{"kind":"new","level":1}`)

	type reading struct {
		Color   *rgb       `wire:"variant"`
		Number  *float64   `wire:"variant"`
		Pump    *xmlPump   `wire:"variant"`
		String  *string    `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	wantXMLBothWays[[]reading](t, "root=l,xml=r", `<l><r>7.5</r><r>007</r><r id="1"><name>2</name></r></l>`, `[7.5,"007",{"id":1,"name":"2"}]`)
}

// celsius is a user's type that reads only a JSON number.
type celsius struct{ degrees float64 }

func (c celsius) MarshalJSON() ([]byte, error) { return json.Marshal(c.degrees) }

func (c *celsius) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &c.degrees) }

func TestXMLReachesTypesWithTheirOwnMarshalers(t *testing.T) {
	type probe struct {
		Address netip.Addr `json:"address" wire:"attr"`
		Reading celsius    `json:"reading"`
		Trace   []byte     `json:"trace"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}
	wantXMLBothWays[probe](t, "", `<probe address="10.0.0.1"><reading>21.5</reading><trace>aGk=</trace></probe>`,
		`{"address":"10.0.0.1","reading":21.5,"trace":"aGk="}`)
}

func TestXMLTakesTheNotationsOfXMLSchema(t *testing.T) {
	for document, want := range map[string]string{
		`<p id=" +007 "><name/><flow> .5 </flow><running>1</running></p>`:            `{"flow":0.5,"id":7,"name":"","running":true}`,
		`<p id="1"><name/><flow>-INF</flow><running>0</running></p>`:                 `{"flow":"-Infinity","id":1,"name":"","running":false}`,
		`<p id="000"><name><![CDATA[a]]><!-- c -->b</name><flow>-1.E3</flow></p>`:    `{"flow":-1000,"id":0,"name":"ab"}`,
		`<p id="1"><name>n</name><running/><since> </since></p>`:                     `{"id":1,"name":"n"}`,
		`<x:p xmlns:x="urn:x" id="1"><name>n</name><x:Maker>m</x:Maker></x:p>`:       `{"id":1,"maker":"m","name":"n"}`,
		`<?xml version="1.0" encoding="utf-16"?><p id="1"><name>°</name></p>`:        `{"id":1,"name":"°"}`,
		"<?xml version='1.0' encoding='ISO-8859-1'?><p id='1'><name>\xb0</name></p>": `{"id":1,"name":"°"}`,
	} {
		var pump xmlPump
		if err := readXML(document, &pump); err != nil {
			t.Errorf("%s: %v", document, err)
		}
		wantModel(t, document, pump, want)
	}
}

func TestXMLIsAsStrictAsJSON(t *testing.T) {
	for document, want := range map[string]string{
		`<p id="1"/>`: "name",
		`<p id="1"><name/><spare><name/></spare></p>`:                            "id",
		`<p id="1.5"><name/></p>`:                                                "id",
		`<p id="1"><name/><flow>.</flow></p>`:                                    "flow",
		`<p id="1"><name/><name/></p>`:                                           "name",
		`<p id="1"><name><b/></name></p>`:                                        "name",
		`<p id="1"><name/><since>2024-03-01T08:00:00</since></p>`:                "TimeZone",
		`<p id="1"><name/><alarms><count>1</count><alarm>a</alarm></alarms></p>`: "both <count> and <alarm>",
		`<p id="1"><name>cut`:                                                    "unexpected EOF",
		`<p id="1"><name/></p><p/>`:                                              "one root",
		``:                                                                       "one root",
		`<!DOCTYPE p [<!ENTITY e "boom">]><p id="1"><name>&e;</name></p>`:        "entity",
		strings.Repeat("<a>", 1001) + strings.Repeat("</a>", 1001):               "deeper than 1000",
	} {
		expect.ErrorSays(t, readXML(document, &xmlPump{}), want)
	}
}

func TestWhatXMLCannotHoldIsRefused(t *testing.T) {
	for want, value := range map[string]any{
		"character":     map[string]string{"a": "bell\a"},
		`"a><b" is not`: map[string]int{"a><b": 1},
		`"x y" is not`:  map[string]int{"@x y": 1},
		"separator":     map[string][]string{"@list": {"a b"}},
		"twice":         xmlPump{Extra: wire.Extra{"@id": jsonValue(t, "1")}},
	} {
		_, err := writeXML("root=r", value)
		expect.ErrorSays(t, err, want)
	}
}

func FuzzXML(f *testing.F) {
	f.Add(`<p id="1" lines="1 2" x="y"><name>n</name><alarms><alarm/></alarms><flow>+.5</flow><u xmlns="urn:u">t<v/></u></p>`)
	f.Add(`<p id="1" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><name/><color i:nil="1"/><spare id="2"><name/></spare></p>`)
	f.Add(`<p id="1"><name q="a"/><alarms n="1"><alarm q="b"/></alarms><flow q="c"/></p>`)
	f.Fuzz(func(t *testing.T, document string) {
		var first, second xmlPump
		if !strings.HasPrefix(document, "<") || readXML(document, &first) != nil {
			return
		}
		written, err := writeXML("root=p", first)
		if err != nil {
			return // encoding/xml reads a few names that XML does not allow
		}
		if err := readXML(written, &second); err != nil || second.Name != first.Name || second.ID != first.ID {
			t.Fatalf("%q is written as %q and read as %+v, %v", document, written, second, err)
		}
	})
}

func jsonValue(t *testing.T, text string) wire.Value {
	t.Helper()
	v, err := wire.ParseValue(text)
	expect.NoError(t, err)
	return v
}

type optionalName struct {
	Name  *string    `json:"name,omitzero"`
	Count *int64     `json:"__count,omitzero"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

// The variant with more declared fields loses to a const and to a fallback, as it does in JSON.
func TestXMLChoosesTheSameVariantAsJSON(t *testing.T) {
	type wide struct {
		A     *string    `json:"a,omitzero"`
		B     *string    `json:"b,omitzero"`
		Kind  *string    `json:"kind,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	type marked struct {
		ID    *int64     `json:"id,omitzero" wire:"attr"`
		Kind  *string    `json:"kind,omitzero" wire:"const=%22m%22"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	type byConst struct {
		Wide    *wide      `wire:"variant"`
		Marked  *marked    `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	wantXMLBothWays[byConst](t, "root=r", `<r id="7"><kind>m</kind><a>1</a><b>2</b></r>`, `{"id":7,"kind":"m","a":"1","b":"2"}`)

	type withFallback struct {
		Wide    *wide      `wire:"variant,when=w"`
		Marked  *marked    `wire:"variant,when=m,fallback"`
		Unknown wire.Value `wire:"unknown,by=kind"`
	}
	var got withFallback
	expect.NoError(t, readXML(`<r id="7"><a>1</a><b>2</b></r>`, &got))
	wantModel(t, "fallback", got.Marked, `{"id":7,"a":"1","b":"2"}`)
}
