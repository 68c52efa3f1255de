package wire_test

import (
	"reflect"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestUnsetMembersAreFilledInOnlyWhereThatIsSafe(t *testing.T) {
	type cat struct {
		Deleted *bool      `json:"deleted,omitzero" wire:"const=true"`
		Kind    string     `json:"kind" wire:"default=%22cat%22"`
		Version *string    `json:"version,omitzero" wire:"const=%22v1%22"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}
	type pet struct {
		Cat     *cat       `wire:"variant,when=cat"`
		Unknown wire.Value `wire:"unknown,by=kind"`
	}
	if got, err := (wire.Options{}).AppendRequest(nil, &cat{}); err != nil || string(got) != `{"kind":"cat","version":"v1"}` {
		t.Errorf("a request has %s, %v", got, err)
	}
	if got, err := wire.Marshal(&pet{Cat: &cat{}}); err != nil || string(got) != `{"kind":"cat"}` {
		t.Errorf("Marshal gives %s, %v", got, err)
	}
}

func TestListInsideAListHasItsOwnSeparator(t *testing.T) {
	type params struct {
		X [][]string `query:"x,noexplode,inner=pipeDelimited"`
	}
	plan, err := wire.PlanRequest("/", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	if got, err := plan.Encode(&params{[][]string{{"1", "2"}, {"3", "4"}}}, wire.Options{}); err != nil || got.Query != "x=1%7C2,3%7C4" {
		t.Errorf("got %s, %v", got.Query, err)
	}
	if _, err := plan.Encode(&params{[][]string{{"a|b"}}}, wire.Options{}); err == nil {
		t.Error("an item that holds the separator was sent")
	}
}
