package space

import (
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

func TestBacklogGrowsOnlyIfItsLowPointsKeepRising(t *testing.T) {
	for name, c := range map[string]struct {
		samples []int64
		want    bool
	}{
		"steady growth":              {[]int64{10, 20, 30, 40, 50, 60}, true},
		"runs that drain in part":    {[]int64{90, 10, 100, 20, 110, 30, 120, 40, 130, 50, 140, 60}, true},
		"a dip in long growth":       {[]int64{10, 20, 30, 40, 50, 60, 70, 80, 69}, true},
		"one large run":              {[]int64{0, 900, 800, 700, 600, 500, 400}, false},
		"runs that drain":            {[]int64{90, 0, 100, 0, 110, 0, 120, 0, 130, 0, 140}, false},
		"a level that hardly varies": {[]int64{100, 101, 102, 103, 104, 105, 106, 107}, false},
		"catching up":                {[]int64{10, 20, 30, 40, 50, 60, 70, 80, 55}, false},
	} {
		var g growth
		for i, records := range c.samples {
			g.add(store.Time(i+1), records)
		}
		expect.Equal(t, name, g.isGrowing(), c.want)
	}
}
