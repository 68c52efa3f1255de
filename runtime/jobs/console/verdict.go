package console

import "fmt"

// A verdict is the one line at the top of each page.
type verdict struct {
	Level    level
	Headline string
	Troubles []trouble
	Rest     string
}

type trouble struct {
	Of   subject
	Text string
}

const troublesNamed = 3

var (
	storeVerdict        = verdict{Level: failed, Headline: "The job store cannot be read."}
	failingStoreVerdict = verdict{Level: failed, Headline: "The job store is failing.",
		Rest: "Work is held up until it is mended. Its disk may be full; the connector's log has the reason."}
)

func verdictOn(cards []*card) verdict {
	v := verdict{Level: fine, Headline: "All is well.", Rest: "Nothing is parked or given up."}
	var found int
	for _, k := range troubleFirst(cards) {
		if k.Level < troubled {
			break
		}
		if found++; found == 1 {
			v = verdict{Level: k.Level, Headline: "Delayed:"}
		}
		if found <= troublesNamed {
			kind, _ := k.Of.split()
			v.Troubles = append(v.Troubles, trouble{k.Of, kind + " " + k.Name + " " + k.clause})
		} else {
			v.Rest = fmt.Sprintf("and %d more", found-troublesNamed)
		}
	}
	if v.Level == failed {
		v.Headline = "Needs attention:"
	}
	return v
}

// Troubled marks the browser's tab, for an operator who is looking at another.
func (v verdict) Troubled() bool { return v.Level >= troubled }
