package console

// An overallStatus is the line at the top of each page, which names the worst problems.
type overallStatus struct {
	Severity severity
	Headline string
	Problems []problemLink
	Rest     string
}

type problemLink struct {
	Of    subject
	Text  string
	Delay *delay
}

const maxProblemsNamed = 3

var (
	storeUnreadableStatus = overallStatus{Severity: failed, Headline: "The job store cannot be read."}
	storeFailingStatus    = overallStatus{Severity: failed, Headline: "The job store is failing.",
		Rest: "Work is held up until it is fixed. Its disk may be full; the connector's log has the reason."}
)

func overallStatusOf(cards []*card) overallStatus {
	s := overallStatus{Severity: healthy, Headline: "All is well.", Rest: "Nothing is parked or given up."}
	var found int
	for _, c := range sortedBySeverity(cards) {
		if c.Severity < warning {
			break
		}
		if found++; found == 1 {
			s = overallStatus{Severity: c.Severity, Headline: "Delayed:"}
		}
		if found <= maxProblemsNamed {
			kind, _ := c.Of.split()
			s.Problems = append(s.Problems, problemLink{c.Of, kind + " " + c.Name + " " + c.phrase, c.Delay})
		} else {
			s.Rest = "and " + withCommas(found-maxProblemsNamed) + " more"
		}
	}
	if s.Severity == failed {
		s.Headline = "Needs attention:"
	}
	return s
}

// HasProblems decides whether the browser's tab gets a mark, which shows from other tabs too.
func (s overallStatus) HasProblems() bool { return s.Severity.IsProblem() }
