package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/required-without-property/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

func jobWithID(t *testing.T) api.Job { return want.RoundTrip[api.Job](t, `{"id":7}`) }

func TestARequestWithoutARequiredNameIsNotSent(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for _, extra := range []wire.Extra{nil, {"id": {}}} {
		_, err := client.PutJob(t.Context(), &api.PutJobParams{Body: api.Job{Extra: extra}})
		want.Error(t, err, "$.id: it is required and not set; put it in Job.Extra")
	}
	want.Equal(t, src.URL, nil)
}

func TestAResponseWithoutARequiredNameIsAnError(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"startTime":"now"}`)
	_, err := client.PutJob(t.Context(), &api.PutJobParams{Body: jobWithID(t)})
	want.Error(t, err, `$.id: a required field is missing; the body begins {"startTime":"now"}; to accept it, add "Job.Extra: optional"`)
	want.JSON(t, src.Body, `{"id":7}`)
}

func TestAMapMustHoldItsRequiredKeys(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Labels](t, `{"site":"N"}`).Extra["site"], "N")
	want.Error(t, new(api.Labels).UnmarshalJSON([]byte(`{"hall":"N"}`)), "$.site")
}

func TestAPatchOrARelaxedTypeNeedsNoRequiredName(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.PatchJob(t.Context(), &api.PatchJobParams{Body: api.JobPatch{StartTime: new("now")}}))
	want.JSON(t, src.Body, `{"startTime":"now"}`)
	want.RoundTrip[api.Stale](t, `{}`)
}
