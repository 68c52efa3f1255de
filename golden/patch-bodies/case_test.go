package golden_test

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/patch-bodies/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAPatchHoldsOnlyWhatWasSetAtAnyDepth(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	high := api.LimitsPatch{High: new(9.0)}
	for sent, body := range map[string]api.PumpPatch{
		`{"version":2}`: {ID: new("read-only")},
		`{"version":2,"enabled":false,"name":""}`:        {Enabled: new(false), Name: new("")},
		`{"version":2,"parent":null}`:                    {Parent: wire.Null[string]()},
		`{"version":2,"mode":"auto"}`:                    {Mode: new("auto")},
		`{"version":2,"stages":[],"alarms":{}}`:          {Stages: []api.LimitsPatch{}, Alarms: map[string]api.LimitsPatch{}},
		`{"version":2,"stages":[{"high":9}]}`:            {Stages: []api.LimitsPatch{high}},
		`{"version":2,"alarms":{"a":{"high":9}}}`:        {Alarms: map[string]api.LimitsPatch{"a": high}},
		`{"version":2,"spare":{"version":2,"name":"b"}}`: {Spare: &api.PumpPatch{Name: new("b")}},
		`{"version":2,"site":{"hall":"N"}}`:              {Site: &api.PumpSite{Hall: new("N")}},
		`{"version":2,"drive":{"kind":"Motor","rpm":5}}`: {Drive: &api.PumpDrivePatch{Motor: &api.MotorPatch{Rpm: new(int64(5))}}},
	} {
		want.NoError(t, client.PatchPump(t.Context(), &api.PatchPumpParams{Body: body}))
		want.JSON(t, src.Body, sent)
	}
}

func TestACreateStillSendsAllThatIsRequired(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.CreatePump(t.Context(), &api.CreatePumpParams{Body: api.Pump{Name: "a"}}))
	want.JSON(t, src.Body, `{"name":"a","enabled":false,"parent":null,"version":2,"mode":"auto","stages":[]}`)
}

func TestEveryFormatAndMethodOfAPatchIsPartial(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.PostLimits(t.Context(), &api.PostLimitsParams{Body: api.LimitsPatch{Low: new(0.0)}}))
	want.JSON(t, src.Body, `{"low":0}`)
	want.NoError(t, client.PatchLimits(t.Context(), &api.PatchLimitsParams{Body: api.LimitsPatch{Low: new(1.0)}}))
	want.Equal(t, src.Body, "low=1")
	want.NoError(t, client.PatchManual(t.Context(), &api.PatchManualParams{Body: api.ManualPatch{Title: new("T")}}))
	want.Equal(t, src.Parts(), []stub.Part{{Name: "title", ContentType: "text/plain", Content: "T"}})
	want.NoError(t, client.MergePump(t.Context(), &api.MergePumpParams{Body: api.PumpPatch{Name: new("a")}}))
	_, root, _ := strings.Cut(src.Body, "<Pump>")
	want.Equal(t, root, "<name>a</name><version>2</version></Pump>")
}

func TestAPatchKeepsItsOwnRequiredFieldsButNotThoseOfSharedSchemas(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	body := api.ValveUpdate{Reason: "worn", Trip: &api.LimitsPatch{Low: new(1.0)}}
	want.NoError(t, client.PatchValve(t.Context(), &api.PatchValveParams{Body: body}))
	want.JSON(t, src.Body, `{"reason":"worn","trip":{"low":1}}`)
}
