package piconventions_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/pi-conventions/api"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

func connect(t *testing.T, responses ...stub.Response) (*api.Client, *stub.Script) {
	return stub.ConnectScript(t, api.New, source.Config{}, responses)
}

func TestWebExceptionIsRetriedAccordingToItsStatusCode(t *testing.T) {
	for exception, requests := range map[string]int{
		`{"StatusCode":503,"Errors":["Archive offline"]}`: 4,
		`{"StatusCode":404,"Errors":["Archive offline"]}`: 1,
		`{"Errors":["Archive offline"]}`:                  1,
	} {
		synctest.Test(t, func(t *testing.T) {
			c, script := connect(t, stub.JSON(200, `{"Items":[{"Name":"a","Errors":["x"]}],"WebException":`+exception+`}`))
			got, err := c.GetStreams(t.Context(), nil)
			if expect.ErrorSays(t, err, "Archive offline"); got != nil || !errors.Is(err, source.ErrReported) || len(script.Requests) != requests {
				t.Errorf("%s: got %v, %v after %s", exception, got, err, script.RequestLog())
			}
		})
	}
}

func TestFailedItemMakesTheResultPartial(t *testing.T) {
	const failure = `[{"FieldName":"Items","Message":["PI Point not found"]}]`
	for second, partial := range map[string]bool{
		`{"Name":"b","Errors":` + failure + `}`:                          true,
		`{"Name":"b","Items":[{"Value":null,"Errors":` + failure + `}]}`: true,
		`{"Name":"b","Exception":{"Errors":["PI Point not found"]}}`:     true,
		`{"Name":"Errors","Errors":[],"WebException":null}`:              false,
	} {
		c, _ := connect(t, stub.JSON(200, `{"Items":[{"Name":"a"},`+second+`]}`))
		got, err := c.GetStreams(t.Context(), nil)
		if len(got.Items) != 2 || errors.Is(err, source.ErrPartial) != partial || (err != nil) != partial {
			t.Errorf("%s: got %v", second, err)
		} else if partial {
			expect.ErrorSays(t, err, "PI Point not found")
		}
	}
}

func TestBatchSucceedsIfAllItsPartsDo(t *testing.T) {
	for second, partial := range map[string]bool{
		`{"Status":201}`: false,
		`{"Status":207,"Content":{"Items":[{"Status":200},{"Status":204}]}}`: false,
		`{"Status":207,"Content":{"Items":[{"Status":200},{"Status":404}]}}`: true,
		`{"Status":409}`: true,
		`{"Content":{}}`: true,
		`{"Status":200,"Content":{"WebException":{"StatusCode":500}}}`: true,
	} {
		c, _ := connect(t, stub.JSON(207, `{"1":{"Status":200,"Content":{"Items":[]}},"2":`+second+`}`))
		got, err := c.Batch(t.Context(), nil)
		if len(got) != 2 || errors.Is(err, source.ErrPartial) != partial || (err != nil) != partial {
			t.Errorf("%s: got %v", second, err)
		}
	}
}

func TestOnlyWritesCarryRequestedWith(t *testing.T) {
	c, script := connect(t, stub.JSON(200, `{}`))
	_, _ = c.Batch(t.Context(), nil)
	_, _ = c.GetStreams(t.Context(), nil)
	expect.Equal(t, "write", script.Requests[0].Header.Get("X-Requested-With"), "XMLHttpRequest")
	expect.Equal(t, "read", script.Requests[1].Header.Get("X-Requested-With"), "")
}
