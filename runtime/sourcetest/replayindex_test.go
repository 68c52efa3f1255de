package sourcetest

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIndexRulesOutNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"", "1", "x1", "REDACTED5f0c2a91be47", "REDACTED5f0c2a91be48", "xREDACTED5f0c2a91be47"}
	randomInputs := func() (inputs []input) {
		for _, name := range []string{"a", "a", "b", "token"} {
			if random.IntN(2) == 0 {
				inputs = append(inputs, newInput(name, name, values[random.IntN(len(values))]))
			}
		}
		return inputs
	}
	var x index[int]
	recorded := make([][]input, 200)
	for i := range recorded {
		recorded[i] = randomInputs()
		x.add(i, recorded[i])
	}
	ruledOut := 0
	for range 200 {
		requested := randomInputs()
		candidates := x.candidates(requested)
		ruledOut += len(recorded) - len(candidates)
		for i, inputs := range recorded {
			_, isCandidate := slices.BinarySearch(candidates, i)
			if _, differing := compareInputs(inputs, requested); differing == "" && !isCandidate {
				t.Fatalf("%v matches %v, but was ruled out", inputs, requested)
			}
		}
	}
	if ruledOut == 0 {
		t.Error("nothing was ruled out")
	}
}
