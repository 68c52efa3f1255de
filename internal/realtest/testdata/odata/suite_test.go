package api

import (
	"context"
	"errors"
	"net/http"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/odata/batch"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// These are in Machines.json. A test that adds a machine also removes it.
const (
	pumpID, pump = "0050568c-901d-1ed9-a1b2-c3d4e5f60711", "Pump"
	millID, mill = "0050568c-901d-1ed9-a1b2-c3d4e5f60712", "Miller's mill"
	cooler       = "Kühler & fan + 5%"
)

const newID, otherNewID = "0050568c-901d-1ed9-a1b2-c3d4e5f60721", "0050568c-901d-1ed9-a1b2-c3d4e5f60722"

var (
	ctx     = context.Background()
	plant   = must.Have(New(source.Config{BaseURL: os.Getenv("SUITE_URL")}))
	machine MachineProperties
	reading ReadingProperties
	seenAt  = time.Date(2024, 3, 1, 11, 0, 0, 125e6, time.FixedZone("", 3600))
)

func wantNames(t *testing.T, params *ListMachinesParams, want ...string) {
	t.Helper()
	var got []string
	for m, err := range plant.ListMachinesAll(ctx, params) {
		if err != nil {
			t.Errorf("%+v: %v", params, err)
			return
		}
		got = append(got, m.Name.Or(""))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v gave %q, want %q", params, got, want)
	}
}

func wantLevels(t *testing.T, readings []Reading, want ...wire.Decimal) {
	t.Helper()
	if !slices.EqualFunc(readings, want, func(r Reading, level wire.Decimal) bool { return r.Level.Or("") == level }) {
		t.Errorf("got %+v, want the levels %q", readings, want)
	}
}

func wantValue[T any](t *testing.T, what string, got, want wire.Nullable[T]) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantStatus(t *testing.T, err error, status int) {
	t.Helper()
	if failure, ok := errors.AsType[*source.Error](err); !ok || failure.StatusCode != status {
		t.Errorf("got %v, want the status %d", err, status)
	}
}

func get(id odata.GUID) *Machine {
	return must.Have(plant.GetMachines(ctx, &GetMachinesParams{ID: id}))
}

func removeAtEnd(t *testing.T, id odata.GUID) {
	t.Cleanup(func() {
		expect.NoError(t, plant.DeleteMachines(ctx, &DeleteMachinesParams{ID: id, IfMatch: odata.AnyETag}))
	})
}

func named(id odata.GUID, name string) *CreateMachinesParams {
	return &CreateMachinesParams{Body: Machine{ID: &id, Name: wire.Some(name)}}
}

func rename(m *Machine, name string) *UpdateMachinesParams {
	return &UpdateMachinesParams{ID: *m.ID, IfMatch: odata.ETagOf(m), Body: Machine{Name: wire.Some(name)}}
}

func TestListsAndCountsAgree(t *testing.T) {
	wantNames(t, nil, pump, mill, cooler)
	wantNames(t, &ListMachinesParams{Skip: new(int64(1)), Top: new(int64(1))}, mill)
	expect.Equal(t, "$count", must.Have(plant.CountMachines(ctx, nil)), 3)
	expect.Equal(t, "filtered $count", must.Have(plant.CountMachines(ctx, &CountMachinesParams{Filter: machine.Name().Ne(pump)})), 2)
	page := must.Have(plant.ListMachines(ctx, withCount(&ListMachinesParams{Top: new(int64(2))})))
	expect.Equal(t, "items and count", [2]int64{int64(len(page.Items)), *page.Count}, [2]int64{2, 3})
}

func TestValuesAreReadExactly(t *testing.T) {
	got := get(pumpID)
	wantValue(t, "Price", got.Price, wire.Some[wire.Decimal]("1250.50"))
	wantValue(t, "Cycles", got.Cycles, wire.Some[int64](1<<53-1)) // the server would round a larger one
	wantValue(t, "BuiltOn", got.BuiltOn, wire.Some(date(2019, 3, 1)))
	expect.Equal(t, "SeenAt", got.SeenAt.Or(time.Time{}).UTC(), seenAt.UTC())
}

func TestCompositeAndInt64KeysFindTheirEntities(t *testing.T) {
	got := must.Have(plant.GetReadings(ctx, &GetReadingsParams{MachineID: pumpID, Sensor: "outlet #2", Serial: 5000000001}))
	wantLevels(t, []Reading{*got}, "3.375")
	_, err := plant.GetReadings(ctx, &GetReadingsParams{MachineID: pumpID, Sensor: "outlet #2", Serial: 5000000002})
	wantStatus(t, err, http.StatusNotFound)
	expect.Equal(t, "Text", must.Have(plant.GetOrders(ctx, &GetOrdersParams{Number: 5000000002})).Text.Or(""), "Oil the bearing")
}

func TestNavigationLeadsBothWays(t *testing.T) {
	wantLevels(t, must.Collect(plant.ListMachinesReadingsAll(ctx, &ListMachinesReadingsParams{ID: pumpID})), "1.125", "2.250", "3.375")
	expect.Equal(t, "$count", must.Have(plant.CountMachinesReadings(ctx, &CountMachinesReadingsParams{ID: millID})), 1)
	owner := must.Have(plant.GetReadingsMachine(ctx, &GetReadingsMachineParams{MachineID: millID, Sensor: "inlet", Serial: 5000000001}))
	expect.Equal(t, "Name", owner.Name.Or(""), mill)
}

// The server does not understand a doubled quote, "eq null" or any(), nor 1.5M and datetimeoffset'...'
// of version 2.
func TestTheServerUnderstandsBuiltFilters(t *testing.T) {
	name := machine.Name()
	for filter, want := range map[odata.Filter][]string{
		machine.ID().Eq(millID):                 {mill},
		name.Eq(cooler):                         {cooler},
		name.In(pump, cooler):                   {pump, cooler},
		name.Contains("ill"):                    {mill},
		name.StartsWith("Kü"):                   {cooler},
		name.EndsWith("mp"):                     {pump},
		machine.Cycles().Le(12):                 {mill, cooler},
		machine.BuiltOn().Ge(date(2021, 7, 15)): {mill, cooler},
		odata.Not(name.Eq(pump)):                {mill, cooler},
		odata.And(odata.Or(name.Eq(pump), name.Eq(cooler)), machine.Cycles().Lt(100)): {cooler},
	} {
		wantNames(t, &ListMachinesParams{Filter: filter}, want...)
	}
	wantLevels(t, must.Collect(plant.ListReadingsAll(ctx, &ListReadingsParams{Filter: reading.Machine().ID().Eq(millID)})), "4.500")
}

func TestOrderSelectAndExpandShapeTheResult(t *testing.T) {
	order := odata.OrderBy(reading.Serial().Desc(), reading.Level().Asc())
	wantLevels(t, must.Collect(plant.ListReadingsAll(ctx, &ListReadingsParams{OrderBy: order})), "2.250", "1.125", "3.375", "4.500")

	got := must.Have(plant.GetMachines(ctx, &GetMachinesParams{
		ID: millID, Select: odata.Select(machine.Name()), Expand: odata.Expand(machine.Readings().Each().Machine()),
	}))
	expect.Equal(t, "Name", got.Name.Or(""), mill)
	wantValue(t, "Price", got.Price, wire.Nullable[wire.Decimal]{})
	wantLevels(t, got.Readings, "4.500")
	expect.Equal(t, "the ID two levels down", *got.Readings[0].Machine.ID, millID)
}

func TestAnEntityIsCreatedUpdatedAndDeleted(t *testing.T) {
	params := named(newID, "Press")
	params.Body.Price, params.Body.Cycles = wire.Some[wire.Decimal]("12345678901234567890.10"), wire.Some[int64](1<<53-1)
	params.Body.BuiltOn, params.Body.SeenAt = wire.Some(date(1969, 12, 31)), wire.Some(seenAt)
	expect.Equal(t, "ID", *must.Have(plant.CreateMachines(ctx, params)).ID, newID)

	change := rename(get(newID), "Big press")
	change.Body.Cycles = wire.Null[int64]()
	expect.NoError(t, update(change))
	got := get(newID)
	expect.Equal(t, "Name", got.Name.Or(""), "Big press")
	wantValue(t, "Cycles", got.Cycles, wire.Null[int64]())
	wantValue(t, "Price", got.Price, params.Body.Price)
	wantValue(t, "BuiltOn", got.BuiltOn, params.Body.BuiltOn)
	expect.Equal(t, "SeenAt", got.SeenAt.Or(time.Time{}).UTC(), seenAt.UTC())

	expect.NoError(t, plant.DeleteMachines(ctx, &DeleteMachinesParams{ID: newID, IfMatch: odata.ETagOf(got)}))
	_, err := plant.GetMachines(ctx, &GetMachinesParams{ID: newID})
	wantStatus(t, err, http.StatusNotFound)
}

// outdated returns a new machine as it was before someone renamed it "Second".
func outdated(t *testing.T) *Machine {
	must.Have(plant.CreateMachines(ctx, named(newID, "First")))
	removeAtEnd(t, newID)
	old := get(newID)
	// The server's ETag is the time in milliseconds, so a quick write may leave it the same.
	expect.Eventually(t, "the ETag changes", func() bool {
		expect.NoError(t, update(rename(get(newID), "Second")))
		return odata.ETagOf(get(newID)) != odata.ETagOf(old)
	})
	return old
}

func TestAWriteWithAnOldETagIsAConflict(t *testing.T) {
	if err := update(rename(outdated(t), "Third")); !errors.Is(err, odata.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
	expect.Equal(t, "Name", get(newID).Name.Or(""), "Second")
}

func TestABatchHasReadsAndAChangeSet(t *testing.T) {
	old := must.Have(plant.CreateMachines(ctx, named(newID, "Old")))
	removeAtEnd(t, newID)
	b := plant.NewBatch()
	one := batch.Add(b, &OpGetMachines, &GetMachinesParams{ID: pumpID})
	list := batch.Add(b, &OpListMachines, &ListMachinesParams{Filter: machine.Name().Eq(cooler)})
	set := b.ChangeSet()
	created := batch.Add(set, &OpCreateMachines, named(otherNewID, "Säge"))
	batch.Add(set, &OpUpdateMachines, rename(old, "Renamed"))
	count := batch.Add(b, &OpCountMachines, &CountMachinesParams{})
	batch.Add(b, &OpDeleteMachines, &DeleteMachinesParams{ID: otherNewID})
	expect.NoError(t, b.Send(ctx))

	expect.Equal(t, "the entity", must.Have(one.Result()).Name.Or(""), pump)
	expect.Equal(t, "the list", must.Have(list.Result()).Items[0].Name.Or(""), cooler)
	expect.Equal(t, "the created entity", must.Have(created.Result()).Name.Or(""), "Säge")
	expect.Equal(t, "the count after the change set", must.Have(count.Result()), 5)
	wantNames(t, nil, pump, mill, cooler, "Renamed")
}

func TestAFailedPartLeavesTheOthersTheirResults(t *testing.T) {
	b := plant.NewBatch()
	missing := batch.Add(b, &OpGetMachines, &GetMachinesParams{ID: otherNewID})
	set := b.ChangeSet()
	refused := batch.Add(set, &OpUpdateMachines, &UpdateMachinesParams{ID: otherNewID})
	skipped := batch.Add(set, &OpDeleteMachines, &DeleteMachinesParams{ID: pumpID})
	found := batch.Add(b, &OpGetMachines, &GetMachinesParams{ID: pumpID})
	if err := b.Send(ctx); !errors.Is(err, source.ErrPartial) {
		t.Errorf("got %v, want a partial failure", err)
	}
	_, err := missing.Result()
	wantStatus(t, err, http.StatusNotFound)
	_, err = refused.Result()
	wantStatus(t, err, http.StatusNotFound)
	if _, err = skipped.Result(); !errors.Is(err, batch.ErrRolledBack) {
		t.Errorf("got %v, want a write that has no effect", err)
	}
	expect.Equal(t, "Name", must.Have(found.Result()).Name.Or(""), pump)
}
