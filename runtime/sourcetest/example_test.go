package sourcetest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

func Example() {
	fake := sourcetest.New(nil) // in a test, New(t), which needs no Close
	defer fake.Close()
	getTag := sourcetest.On(fake, &abbkm.OpGetTag).
		Return(&abbkm.Tag{ID: "TT-101", Unit: new("°C")}).
		Script(sourcetest.Fault{Reset: true})

	km, _ := abbkm.New(fake.Config(), fake.Option())
	defer km.Close()
	if tag, err := km.GetTag(context.Background(), &abbkm.GetTagParams{ID: "TT-101"}); err == nil {
		fmt.Println(*tag.Unit)
	}
	for _, call := range getTag.Calls() {
		fmt.Println(call.Attempt, call.Params.ID, call.HTTP.URL)
	}
	// Output:
	// °C
	// 1 TT-101 /tags/TT-101
	// 2 TT-101 /tags/TT-101
}

func ExampleStub_Answer() {
	fake := sourcetest.New(nil)
	defer fake.Close()
	sourcetest.On(fake, &abbkm.OpGetTag).Answer(func(p *abbkm.GetTagParams) (*abbkm.Tag, error) {
		return nil, sourcetest.Fault{Status: 404, Body: abbkm.Problem{Title: "no tag " + p.ID}}
	})

	km, _ := abbkm.New(fake.Config(), fake.Option())
	defer km.Close()
	_, err := km.GetTag(context.Background(), &abbkm.GetTagParams{ID: "TT-999"})
	problem, _ := source.ErrorBody[abbkm.Problem](err)
	fmt.Println(problem.Title)
	// Output: no tag TT-999
}

func ExamplePaged() {
	fake := sourcetest.New(nil)
	defer fake.Close()
	sourcetest.Paged(sourcetest.On(fake, &abbkm.OpListTags), 2, func(*abbkm.ListTagsParams) ([]abbkm.Tag, error) {
		return []abbkm.Tag{{ID: "FT-100"}, {ID: "PT-102"}, {ID: "TT-101"}}, nil
	})

	km, _ := abbkm.New(fake.Config(), fake.Option())
	defer km.Close()
	for page, err := range km.ListTagsPages(context.Background(), nil) {
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(len(page.Items), "from", page.Items[0].ID)
	}
	// Output:
	// 2 from FT-100
	// 1 from TT-101
}
