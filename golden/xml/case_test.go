package golden_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/xml/api"
)

func TestXMLIsEncodedAndDecodedWithItsDeclaredNames(t *testing.T) {
	const text = `<order id="7"><remark>a &lt; b</remark><steps><step>drain</step><step>rinse</step></steps></order>`
	order := api.Order{ID: 7, Note: new("a < b"), Steps: []string{"drain", "rinse"}}
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "application/xml", text)
	got, err := client.PutOrder(t.Context(), &api.PutOrderParams{Body: order})
	want.NoError(t, err)
	want.Equal(t, src.Header.Get("Content-Type"), "application/xml")
	want.Equal(t, strings.TrimPrefix(src.Body, strings.TrimSpace(xml.Header)), text)
	want.Equal(t, *got, order)
}
