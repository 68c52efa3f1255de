package api

import (
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/wire"
)

func date(year int, month time.Month, day int) wire.Date {
	return wire.Date{Year: year, Month: month, Day: day}
}

func update(params *UpdateMachinesParams) error {
	_, err := plant.UpdateMachines(ctx, params)
	return err
}

func withCount(params *ListMachinesParams) *ListMachinesParams {
	params.Count = new(true)
	return params
}

func TestDecimalsAndTimesAreCompared(t *testing.T) {
	wantNames(t, &ListMachinesParams{Filter: machine.Price().Gt("99.95")}, pump)
	wantNames(t, &ListMachinesParams{Filter: machine.SeenAt().Gt(seenAt)}, mill, cooler)
	wantNames(t, &ListMachinesParams{Filter: machine.SeenAt().Eq(seenAt)}, pump)
}

func TestLambdasFilterByRelatedEntities(t *testing.T) {
	wantNames(t, &ListMachinesParams{Filter: machine.Readings().Any(func(r ReadingProperties) odata.Filter { return r.Level().Gt("4") })}, mill)
}

func TestNestedOptionsNarrowAnExpansion(t *testing.T) {
	got := must.Have(plant.GetMachines(ctx, &GetMachinesParams{ID: pumpID, Expand: odata.Expand(odata.Nested(machine.Readings(), odata.Options{
		Select: odata.Select(reading.Level()), Filter: reading.Sensor().Eq("inlet"), OrderBy: odata.OrderBy(reading.Serial().Desc()),
	}))}))
	wantLevels(t, got.Readings, "2.250", "1.125")
}
