package golden_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-metadata-v2/api"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

const sensor = "0050568c-901d-1ed9-a1b2-c3d4e5f60718"

var berlin = time.FixedZone("", 3600)

func TestKeysAreLiteralsOfTheirTypes(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"d":{}}`)
	_, err := client.GetReadings(t.Context(), &api.GetReadingsParams{
		Sensor: sensor, At: time.Date(2024, 3, 1, 11, 0, 0, 5e8, berlin), Serial: math.MaxInt64, Level: "1.5e2",
	})
	want.NoError(t, err)
	want.Equal(t, src.URL.Path, "/Readings(Sensor=guid'"+sensor+"',At=datetime'2024-03-01T10:00:00.5',Serial=9223372036854775807L,Level=150M)")

	for number, path := range map[string]string{"a')/b?c#%": "/Orders('a''%29%2Fb%3Fc%23%25')", "": "/Orders('')", "..": "/Orders('..')"} {
		_, err = client.GetOrders(t.Context(), &api.GetOrdersParams{Number: number})
		want.NoError(t, err)
		src.WantRequest("GET " + path)
	}
	_, err = client.GetPhotos(t.Context(), &api.GetPhotosParams{Hash: []byte{0xab, 1}})
	want.NoError(t, err)
	src.WantRequest("GET /Photos(binary'AB01')")

	_, err = client.GetReadings(t.Context(), &api.GetReadingsParams{Sensor: "x'),(", At: time.Now()})
	want.Error(t, err, `path parameter "Sensor" (field Sensor): "x'),(" is not an Edm.Guid`)
}

func TestValuesLoseNothingInEitherDirection(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"d":{"__metadata":{"etag":"W/\"1\""},"Cost":"12345678901234567890123456789.10","Counter":"9007199254740993","Load":"INF",
		"DueOn":"/Date(1709251200000)/","ChangedAt":"/Date(1709287200123+0000)/","StartsAt":"PT13H20M","Number":null,
		"to_Reading":{"__deferred":{"uri":"Orders('1')/to_Reading"}}}}`)
	order, err := client.GetOrders(t.Context(), &api.GetOrdersParams{Number: "1"})
	want.NoError(t, err)
	want.Equal(t, order.Counter.Or(0), 9007199254740993)
	want.Equal(t, time.Duration(order.StartsAt.Or(0)), 13*time.Hour+20*time.Minute)
	want.Equal(t, odata.ETagOf(order), `W/"1"`)

	src.RespondJSON(204, "")
	want.NoError(t, client.UpdateOrders(t.Context(), &api.UpdateOrdersParams{Number: "1", Body: *order, IfMatch: odata.ETagOf(order)}))
	src.WantRequest("MERGE /Orders('1')")
	want.Equal(t, src.Header.Get("If-Match"), `W/"1"`)
	want.JSON(t, src.Body, `{"__metadata":{"etag":"W/\"1\""},"Cost":"12345678901234567890123456789.10","Counter":"9007199254740993","Load":"INF",
		"DueOn":"/Date(1709251200000)/","ChangedAt":"/Date(1709287200123+0000)/","StartsAt":"PT13H20M00S"}`)
}

func TestETagIsFoundBesideMetadataThatHasNone(t *testing.T) {
	var order api.Order
	want.NoError(t, wire.Unmarshal([]byte(`{"__metadata":{"uri":"Orders('1')"},"@odata.etag":"W/\"1\""}`), &order))
	want.Equal(t, odata.ETagOf(order), `W/"1"`)
}

func TestETagThatComesOnlyAsAHeaderIsKept(t *testing.T) {
	for body, etag := range map[string]odata.ETag{
		`{"d":{"Number":"1"}}`:                       `"7"`,
		`{"d":{"__metadata":{"uri":"Orders('1')"}}}`: `"7"`,
		`{"d":{"__metadata":{"etag":"W/\"8\""}}}`:    `W/"8"`,
	} {
		client := stub.ConnectHandler(t, api.New, func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.Header().Set("ETag", `"7"`)
			fmt.Fprint(w, body)
		})
		order, err := client.GetOrders(t.Context(), &api.GetOrdersParams{Number: "1"})
		want.NoError(t, err)
		want.Equal(t, odata.ETagOf(order), etag)
	}
}

func TestExpansionThatWasCutShortGetsNoAdviceToRelax(t *testing.T) {
	client := stub.ConnectHandler(t, api.New, func(w http.ResponseWriter, _ *http.Request, _ string) {
		fmt.Fprint(w, `{"d":{"Number":"1","to_Reading":{"results":[],"__next":"Readings?$skiptoken=1"}}}`)
	})
	_, err := client.GetOrders(t.Context(), &api.GetOrdersParams{Number: "1"})
	if !errors.Is(err, source.ErrPartial) || strings.Contains(err.Error(), "relax") {
		t.Errorf("got %v, want only ErrPartial", err)
	}
}

func TestUpdateSendsOnlyWhatIsSet(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.UpdateOrders(t.Context(), &api.UpdateOrdersParams{Number: "1", Body: api.Order{
		Cost:      wire.Null[wire.Decimal](),
		DueOn:     wire.Some(time.Date(2024, 3, 1, 0, 0, 0, 0, berlin)), // still the first of March
		ChangedAt: wire.Some(time.Date(2024, 3, 1, 11, 0, 0, 123456789, berlin)),
	}}))
	want.JSON(t, src.Body, `{"Cost":null,"DueOn":"/Date(1709251200000)/","ChangedAt":"2024-03-01T10:00:00.1234567Z"}`)
}

func TestQueriesAreBuiltFromProperties(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"d":{"results":[{"to_Reading":{"results":[{"Serial":"1"}]}}],"__count":"1"}}`)
	var p api.OrderProperties
	page, err := client.ListOrders(t.Context(), &api.ListOrdersParams{
		Filter: odata.And(odata.Or(p.Number().Contains("' or 1 eq 1&$top=1"), p.Site().City().In("a", "b")), p.Cost().Gt("1.50"), p.Load().Lt(2),
			p.StartsAt().Ge(odata.Duration(time.Hour)), p.DueOn().Eq(time.Date(2024, 3, 1, 0, 0, 0, 0, berlin)), "Counter ne null"),
		Select: odata.Select(p.Number()), Expand: odata.Expand(p.ToReading()), OrderBy: odata.OrderBy(p.Cost().Desc(), p.Number().Asc()),
	})
	want.NoError(t, err)
	want.Equal(t, *page.Items[0].ToReading[0].Serial+*page.Count, 2)
	query := src.URL.Query()
	want.Equal(t, query.Get("$filter"), "(substringof(''' or 1 eq 1&$top=1',Number) or Site/City eq 'a' or Site/City eq 'b') and Cost gt 1.50M and "+
		"Load lt 2d and StartsAt ge time'PT01H00M00S' and DueOn eq datetime'2024-03-01T00:00:00' and Counter ne null")
	want.Equal(t, []string{query.Get("$select"), query.Get("$expand"), query.Get("$orderby")}, []string{"Number,to_Reading", "to_Reading", "Cost desc,Number"})

	src.URL = nil
	_, err = client.ListOrders(t.Context(), &api.ListOrdersParams{Filter: odata.Not(p.Cost().Eq("1 or true"))})
	want.Error(t, err, "the value for Cost")
	want.Equal(t, src.URL, nil)
}

func TestFunctionResultsAreUnwrapped(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, body := range []string{`{"d":{"HomeSite":{"City":"Ulm"}}}`, `{"d":{"City":"Ulm"}}`} {
		src.RespondJSON(200, body)
		site, err := client.HomeSite(t.Context(), nil)
		want.NoError(t, err)
		want.Equal(t, site.City.Or(""), "Ulm")
	}
	src.RespondJSON(200, `{"d":{"Backlog":7}}`)
	backlog, err := client.Backlog(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, *backlog, 7)

	src.RespondJSON(200, `{"d":{"Number":"a&b"}}`)
	_, err = client.Release(t.Context(), &api.ReleaseParams{Number: "a&b", At: new(time.Date(2024, 3, 1, 11, 0, 0, 0, berlin))})
	want.NoError(t, err)
	src.WantRequest("POST /Release?At=datetimeoffset'2024-03-01T10%3A00%3A00Z'&Number='a%26b'")

	src.Respond(200, "text/plain", "12")
	count, err := client.CountOrders(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, count, 12)
}

func TestMediaIsStreamed(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(201, `{"d":{"Hash":"qwE="}}`)
	photo, err := client.CreatePhotosFromMedia(t.Context(), &api.CreatePhotosFromMediaParams{Slug: new("a.png"), Body: strings.NewReader("png")},
		source.WithHeader("Content-Type", "image/png"))
	want.NoError(t, err)
	want.Equal(t, []string{src.Body, src.Header.Get("Slug"), src.Header.Get("Content-Type")}, []string{"png", "a.png", "image/png"})

	src.Respond(200, "image/png", "png")
	content, err := client.DownloadPhotos(t.Context(), &api.DownloadPhotosParams{Hash: photo.Hash})
	want.NoError(t, err)
	src.WantRequest("GET /Photos(binary'AB01')/$value")
	want.Content(t, content, "png")
}

// A gateway wants a CSRF token with the cookie of its session, and can lose the session.
type gateway struct {
	session, fetches, writes int
	tokenPath                string
}

func (g *gateway) serve(w http.ResponseWriter, req *http.Request, _ string) {
	token := fmt.Sprint("token-of-session-", g.session)
	switch {
	case req.Method == http.MethodGet && req.URL.Path != g.tokenPath:
		w.WriteHeader(http.StatusNotFound)
	case req.Method == http.MethodGet:
		g.fetches++
		w.Header().Set("X-CSRF-Token", token)
		http.SetCookie(w, &http.Cookie{Name: "SAP_SESSIONID", Value: token})
	case req.Header.Get("X-CSRF-Token") != token || req.Header.Get("Cookie") != "SAP_SESSIONID="+token:
		w.Header().Set("X-CSRF-Token", "Required")
		w.WriteHeader(http.StatusForbidden)
	default:
		g.writes++
		w.WriteHeader(http.StatusNoContent)
	}
}

func TestWritesGetACSRFTokenUnasked(t *testing.T) {
	for _, path := range []string{"/service/", "/service/$metadata"} {
		g := &gateway{tokenPath: path}
		client := stub.ConnectHandler(t, api.New, g.serve, api.WithBasicAuth("user", "password"))
		for range 2 {
			want.NoError(t, client.UpdateOrders(t.Context(), &api.UpdateOrdersParams{Number: "1"}))
			want.NoError(t, client.DeleteOrders(t.Context(), &api.DeleteOrdersParams{Number: "1"}))
			g.session++
		}
		want.Equal(t, []int{g.fetches, g.writes}, []int{2, 4})
	}
}

func TestUploadThatCannotBeRepeatedHasItsTokenAtOnce(t *testing.T) {
	g := &gateway{tokenPath: "/service/"}
	client := stub.ConnectHandler(t, api.New, g.serve)
	want.NoError(t, client.UploadPhotos(t.Context(), &api.UploadPhotosParams{Hash: []byte{1}, Body: io.LimitReader(strings.NewReader("png"), 3)}))
	want.Equal(t, g.writes, 1)
}

func TestErrorsAreTyped(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithBasicAuth("user", "long-password"))
	for contentType, body := range map[string]string{
		"application/json": `{"error":{"code":"ZP/001","message":{"lang":"en","value":"Order locked by long-password"},"innererror":{"transactionid":"T1",
			"errordetails":[{"code":"ZP/002","message":"Try later","propertyref":"","severity":"warning","target":"Number"}]}}}`,
		"application/xml": `<?xml version="1.0" encoding="utf-8"?><error xmlns="http://schemas.microsoft.com/ado/2007/08/dataservices/metadata">
			<code>ZP/001</code><message xml:lang="en">Order locked by long-password</message><innererror><transactionid>T1</transactionid><errordetails>
			<errordetail><code>ZP/002</code><message>Try later</message><severity>warning</severity><target>Number</target></errordetail>
			</errordetails></innererror></error>`,
	} {
		src.Respond(412, contentType, body)
		err := client.DeleteOrders(t.Context(), &api.DeleteOrdersParams{Number: "1", IfMatch: "old"})
		document, _ := errors.AsType[*odata.Error](err)
		if !errors.Is(err, odata.ErrConflict) || document == nil || strings.Contains(err.Error()+document.Message, "long-password") {
			t.Fatalf("got %v", err)
		}
		want.Error(t, err, "ZP/001: Order locked by")
		want.Equal(t, document.TransactionID, "T1")
		want.Equal(t, document.Details, []odata.Detail{{Code: "ZP/002", Message: "Try later", Target: "Number", Severity: "warning"}})
	}
	src.RespondJSON(428, "")
	want.Equal(t, errors.Is(client.DeleteOrders(t.Context(), &api.DeleteOrdersParams{Number: "1"}), odata.ErrETagRequired), true)
}

func TestConflictWithOwnLostWriteIsNotReportedAsAConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		applied := false
		client := stub.ConnectHandler(t, api.New, func(w http.ResponseWriter, req *http.Request, _ string) {
			if req.Method == http.MethodPut && !applied {
				applied = true
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusPreconditionFailed)
		})
		err := client.UploadPhotos(t.Context(), &api.UploadPhotosParams{Hash: []byte{1}, IfMatch: "1", Body: strings.NewReader("png")})
		want.Equal(t, []bool{errors.Is(err, source.ErrOutcomeUnknown), errors.Is(err, odata.ErrConflict)}, []bool{true, false})
	})
}

func TestFakeServesAClientFromMetadata(t *testing.T) {
	fake := sourcetest.New(t)
	client, err := api.New(fake.Config(), fake.Option())
	want.NoError(t, err)
	defer client.Close()
	orders := []api.Order{{Number: new("1")}, {Number: new("2")}, {Number: new("3")}}
	sourcetest.Paged(sourcetest.On(fake, &api.OpListOrders), 2, func(*api.ListOrdersParams) ([]api.Order, error) { return orders, nil })
	want.Items(t, client.ListOrdersAll(t.Context(), nil), orders...)

	sourcetest.On(fake, &api.OpDeleteOrders).Return(source.NoContent{})
	want.NoError(t, client.DeleteOrders(t.Context(), &api.DeleteOrdersParams{Number: "1"}))
}
