package golden_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-metadata-v4/api"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/wire"
)

const id = "0050568c-901d-1ed9-a1b2-c3d4e5f60718"

func TestValuesLoseNothingInEitherDirection(t *testing.T) {
	const values = `"Cycles":"9007199254740993","Peak":"-INF","Built":"2024-03-01","SeenAt":"2024-03-01T11:00:00.123+01:00","State":"Idle",
		"Uptime":"P2DT03H00M00.000000001S","Opens":"06:30:00.5","Secret":"-_8=","Labels":["a"],"Weight":{"Amount":"0.10"},"Name":null`
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"@odata.etag":"W/\"1\"",`+values+`}`)
	machine, err := client.GetMachines(t.Context(), &api.GetMachinesParams{ID: id})
	want.NoError(t, err)
	src.WantRequest("GET /Machines(" + id + ")")
	want.Equal(t, src.Header.Get("Accept"), "application/json;IEEE754Compatible=true")
	want.Equal(t, machine.Peak.Or(0), math.Inf(-1))
	want.Equal(t, machine.Opens.Or(odata.TimeOfDay{}), odata.TimeOfDay{Hour: 6, Minute: 30, Nanosecond: 5e8})

	src.RespondJSON(204, "")
	updated, err := client.UpdateMachines(t.Context(), &api.UpdateMachinesParams{ID: id, IfMatch: odata.ETagOf(machine), Body: *machine})
	want.NoError(t, err)
	want.Equal(t, updated, nil)
	want.JSON(t, src.Body, "{"+values+"}")
	want.Equal(t, []string{src.Header.Get("If-Match"), src.Header.Get("Content-Type"), src.Header.Get("OData-Version")},
		[]string{`W/"1"`, "application/json; IEEE754Compatible=true", "4.0"})
}

func TestQueriesAreBuiltFromProperties(t *testing.T) {
	var p api.MachineProperties
	var shift api.ShiftProperties
	at := time.Date(2024, 3, 1, 10, 0, 0, 1500, time.UTC)
	for got, wanted := range map[odata.Filter]string{
		p.State().Eq(api.StateRunning):                         "State eq plant.v1.State'Running'",
		p.ID().In(id):                                          "ID eq " + id,
		p.ID().In():                                            "false",
		p.Name().Contains("it's"):                              "contains(Name,'it''s')",
		p.Feeder().Weight().Amount().Le("2.50"):                "Feeder/Weight/Amount le 2.50",
		p.Uptime().Gt(odata.Duration(-time.Second)):            "Uptime gt duration'-PT00H00M01S'",
		p.Opens().Lt(odata.TimeOfDay{Hour: 6}):                 "Opens lt 06:00:00",
		p.Secret().Eq([]byte{0xfb, 0xff}):                      "Secret eq binary'-_8='",
		p.Peak().Ne(math.Inf(1)):                               "Peak ne INF",
		odata.Not(p.Built().IsNull()):                          "not (Built eq null)",
		odata.And(p.SeenAt().Ge(at), p.SeenAt().Le(at)):        "SeenAt ge 2024-03-01T10:00:00.001Z and SeenAt le 2024-03-01T10:00:00Z",
		odata.And("", odata.Or("a", "b"), odata.And("c", "d")): "(a or b) and c and d",
		p.Shifts().Any(nil):                                    "Shifts/any()",
		p.Shifts().Any(func(s api.ShiftProperties) odata.Filter {
			return odata.And(p.Labels().All(func(l odata.String) odata.Filter { return odata.Or(l.Eq("a"), s.ID().Eq(1)) }))
		}): "Shifts/any(item2:Labels/all(item1:item1 eq 'a' or item2/ID eq 1))",
	} {
		want.Equal(t, string(got), wanted)
	}
	want.Equal(t, odata.Expand(p.Feeder().Feeder(), odata.Nested(p.Feeder().Shifts(), odata.Options{Select: odata.Select(shift.Day()), Top: 2}), p.Shifts()),
		"Feeder($expand=Feeder,Shifts($select=Day;$top=2)),Shifts")

	client, _ := stub.Connect(t, api.New)
	for params, reason := range map[*api.ListMachinesParams]string{
		{Filter: odata.Or(p.ID().Eq("1 or true"), "a")}:        `"1 or true" is not an Edm.Guid`,
		{Filter: p.Opens().Eq(odata.TimeOfDay{Hour: 25})}:      "25:00:00 is not a time of day",
		{Select: odata.Select(p.Feeder().Name())}:              "Feeder/Name cannot be selected",
		{Expand: odata.Expand(p.Name())}:                       "not a navigation property",
		{OrderBy: odata.OrderBy(odata.Property[int]{}.Desc())}: "a property is needed",
	} {
		_, err := client.ListMachines(t.Context(), params)
		want.Error(t, err, reason)
	}
}

func TestFunctionsAndActionsTakeTheirParameters(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"@odata.context":"$metadata#Edm.Decimal","value":"1.10"}`)
	output, err := client.Output(t.Context(), &api.OutputParams{State: api.StateStopped, Name: new("a/b"), Shifts: []int32{1, 2}})
	want.NoError(t, err)
	want.Equal(t, *output, "1.10")
	want.Equal(t, src.URL.Path, "/Output(state=plant.v1.State'Stopped',name=@name,shifts=@shifts)")
	want.Equal(t, src.URL.RawQuery, "@name='a%2Fb'&@shifts=%5B1%2C2%5D")

	src.RespondJSON(204, "")
	want.NoError(t, client.MachinesStop(t.Context(), &api.MachinesStopParams{ID: id}))
	src.WantRequest("POST /Machines(" + id + ")/plant.v1.Stop")
	want.JSON(t, src.Body, `{}`)

	want.NoError(t, client.DeleteMachinesShifts(t.Context(), &api.DeleteMachinesShiftsParams{ID: id, Day: wire.Date{Year: 2024, Month: 3, Day: 1}}))
	src.WantRequest("DELETE /Machines(" + id + ")/Shifts(Day=2024-03-01,ID=0)")

	feeder, err := client.GetMachinesFeeder(t.Context(), &api.GetMachinesFeederParams{ID: id})
	want.NoError(t, err)
	want.Equal(t, feeder, nil)
}

func TestDerivedTypesKeepTheirTypeAndProperties(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"value":[{"@odata.type":"#plant.v1.Pump","Name":"P1","Flow":"2.5"},{"Name":"M1"}]}`)
	page, err := client.ListMachines(t.Context(), nil)
	want.NoError(t, err)
	pump, err := odata.As[api.Pump](page.Items[0])
	want.NoError(t, err)
	want.Equal(t, []string{pump.Name.Or(""), string(pump.Flow.Or(""))}, []string{"P1", "2.5"})
	_, err = odata.As[api.Pump](page.Items[1])
	want.Equal(t, errors.Is(err, odata.ErrOtherType), true)

	src.RespondJSON(204, "")
	_, err = client.CreateMachinesAsPump(t.Context(), &api.CreateMachinesAsPumpParams{Body: api.Pump{Flow: wire.Some[wire.Decimal]("3")}})
	want.NoError(t, err)
	src.WantRequest("POST /Machines")
	want.JSON(t, src.Body, `{"@odata.type":"#plant.v1.Pump","Flow":"3"}`)
}

func TestErrorIsTyped(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(400, `{"error":{"code":"E1","message":"Too hot","target":"Peak","details":[{"code":"E2","message":"Cool it","@SAP__common.Severity":"error"}]}}`)
	_, err := client.GetSite(t.Context(), nil)
	want.Error(t, err, "400 Bad Request: E1: Too hot; Cool it")
	document, _ := errors.AsType[*odata.Error](err)
	want.Equal(t, document, &odata.Error{Code: "E1", Message: "Too hot", Target: "Peak", Details: []odata.Detail{{Code: "E2", Message: "Cool it", Severity: "error"}}})
}
