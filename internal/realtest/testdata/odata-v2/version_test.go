package api

import "time"

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func update(params *UpdateMachinesParams) error { return plant.UpdateMachines(ctx, params) }

func withCount(params *ListMachinesParams) *ListMachinesParams {
	params.InlineCount = new("allpages")
	return params
}
