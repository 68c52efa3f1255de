package httpenc_test

import (
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// tagged is one field of a params struct: its struct tag and its value.
type tagged struct {
	tag   string
	value any
}

// encodeFields encodes a params struct whose fields are named A, B and so on.
func encodeFields(path string, fields ...tagged) (wire.Request, error) {
	var declared []reflect.StructField
	for i, f := range fields {
		declared = append(declared, reflect.StructField{Name: string(rune('A' + i)), Type: reflect.TypeOf(f.value), Tag: reflect.StructTag(f.tag)})
	}
	params := reflect.New(reflect.StructOf(declared))
	for i, f := range fields {
		params.Elem().Field(i).Set(reflect.ValueOf(f.value))
	}
	return encodeParams(path, params.Interface(), wire.Options{})
}

func encodeParams(path string, params any, o wire.Options) (wire.Request, error) {
	plan, err := wire.PlanRequest(path, reflect.TypeOf(params).Elem())
	if err != nil {
		return wire.Request{}, err
	}
	return plan.Encode(params, o)
}

func mustEncode(t *testing.T, path string, fields ...tagged) wire.Request {
	t.Helper()
	r, err := encodeFields(path, fields...)
	if err != nil {
		t.Fatalf("%s %v: %v", path, fields, err)
	}
	return r
}

func drain(t *testing.T, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantModel compares a decoded value by its JSON.
func wantModel(t *testing.T, what string, got any, want string) {
	t.Helper()
	data, err := wire.Marshal(got)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	expect.Equal(t, what, string(data), want)
}

func TestOneNameInFourLocationsIsFourParameters(t *testing.T) {
	r := mustEncode(t, "/units/{unit}/transfer",
		tagged{`path:"unit"`, "U1"}, tagged{`query:"unit"`, new(7)},
		tagged{`header:"unit"`, new("kPa")}, tagged{`cookie:"unit"`, new("metric")})
	expect.Equal(t, "target", r.Path+"?"+r.Query, "/units/U1/transfer?unit=7")
	expect.Equal(t, "header", r.Header.Get("Unit"), "kPa")
	expect.Equal(t, "cookie", r.Header.Get("Cookie"), "unit=metric")
	if r.Body != nil || r.ContentLength != 0 || r.Keyed {
		t.Errorf("a request without a body or a key is %+v", r)
	}
}

func TestNilParamsPassOnlyWhenNothingIsRequired(t *testing.T) {
	type optional struct {
		_       wire.NoCompare
		Limit   *int64          `query:"limit"`
		Version string          `query:"api-version,required,const=%222024%22"`
		Key     string          `header:"Idempotency-Key,required,idempotency"`
		Body    *map[string]int `body:"application/json"`
	}
	r, err := encodeParams("/tags", (*optional)(nil), wire.Options{})
	if err != nil || r.Query != "api-version=2024" || !r.Keyed || r.Body != nil {
		t.Errorf("got %+v, %v", r, err)
	}

	type needsQuery struct {
		Limit int64 `query:"limit,required"`
	}
	_, err = encodeParams("/tags", (*needsQuery)(nil), wire.Options{})
	expect.ErrorSays(t, err, `query parameter "limit" (field Limit)`, "required")

	type needsBody struct {
		Body rgb `body:"application/json,required"`
	}
	_, err = encodeParams("/tags", (*needsBody)(nil), wire.Options{})
	expect.ErrorSays(t, err, "field Body", "required")
}

func TestRequiredInputThatWouldSendNothingIsRefused(t *testing.T) {
	for _, value := range []any{
		(*string)(nil), []string(nil), []string{}, []*string{nil}, map[string]int(nil),
		time.Time{}, &time.Time{}, wire.Value{}, wire.NullValue(), wire.Nullable[int]{}, wire.Null[int](),
	} {
		for _, at := range []string{"query", "header", "cookie"} {
			_, err := encodeFields("/", tagged{at + `:"x,required"`, value})
			expect.ErrorSays(t, err, at+` parameter "x" (field A)`, "required")
		}
	}
	_, err := encodeFields("/", tagged{`query:"x,required"`, wire.Date{}})
	expect.ErrorSays(t, err, "field A", "not set")
}

func TestRequiredZeroIsSent(t *testing.T) {
	r := mustEncode(t, "/", tagged{`query:"n,required"`, 0}, tagged{`query:"b,required"`, false}, tagged{`query:"s,required"`, ""})
	expect.Equal(t, "query", r.Query, "n=0&b=false&s=")
}

func TestUnsetInputSendsNothing(t *testing.T) {
	for _, value := range []any{(*int)(nil), []int(nil), []int{}, map[string]int{}, wire.Nullable[int]{}, wire.Null[int](), wire.Value{}} {
		r := mustEncode(t, "/", tagged{`query:"x,noexplode"`, value}, tagged{`header:"x"`, value}, tagged{`cookie:"x"`, value})
		if r.Query != "" || r.Header == nil || len(r.Header) != 0 {
			t.Errorf("%#v sends %q and %v", value, r.Query, r.Header)
		}
	}
}

func TestPlanRefusesTagsThatCannotWork(t *testing.T) {
	_, err := encodeFields("/tags/{id}")
	expect.ErrorSays(t, err, "no field fills {id}")
	_, err = encodeFields("/", tagged{`query:"x,style=fancy"`, ""})
	expect.ErrorSays(t, err, `unknown style "fancy"`)
	_, err = encodeFields("/", tagged{`query:"x,const=nope"`, ""})
	expect.ErrorSays(t, err, "const")
	_, err = encodeFields("/", tagged{`body:"image/png,binary"`, ""})
	expect.ErrorSays(t, err, "io.Reader")
	_, err = encodeFields("/", tagged{`body:"application/jsonl,lines"`, ""})
	expect.ErrorSays(t, err, "slice")
	_, err = wire.PlanRequest("/", reflect.TypeFor[int]())
	expect.ErrorSays(t, err, "not a struct")
}

func TestEncodeRefusesAnotherOperationsParams(t *testing.T) {
	plan, err := wire.PlanRequest("/", reflect.TypeFor[struct{}]())
	if err != nil {
		t.Fatal(err)
	}
	_, err = plan.Encode(&rgb{}, wire.Options{})
	expect.ErrorSays(t, err, "rgb")
}

func BenchmarkEncode(b *testing.B) {
	type scalars struct {
		Tag      string  `path:"tag"`
		Limit    *int64  `query:"limit"`
		Interval *string `query:"interval"`
		Raw      *bool   `query:"raw"`
		Cursor   *string `query:"cursor"`
	}
	type mixed struct {
		Tag    string     `path:"tag"`
		From   *time.Time `query:"from"`
		Fields []string   `query:"fields,noexplode"`
	}
	type rows struct {
		Tag  string `path:"tag"`
		Body []rgb  `body:"application/json,required"`
	}
	for _, c := range []struct {
		name   string
		params any
	}{
		{"scalars", &scalars{Tag: "TT-101", Limit: new(int64(1000)), Interval: new("5m"), Raw: new(true)}},
		{"time and list", &mixed{"TT-101", new(time.Unix(1700000000, 0).UTC()), []string{"value", "quality", "time"}}},
		{"1 row", &rows{"TT-101", make([]rgb, 1)}},
		{"1000 rows", &rows{"TT-101", make([]rgb, 1000)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			plan, err := wire.PlanRequest("/tags/{tag}/samples", reflect.TypeOf(c.params).Elem())
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := plan.Encode(c.params, wire.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func jsonValue(t *testing.T, text string) wire.Value {
	t.Helper()
	v, err := wire.ParseValue(text)
	expect.NoError(t, err)
	return v
}
