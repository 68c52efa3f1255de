package httpenc_test

import (
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestLiteralQueryJoinsTheParameters(t *testing.T) {
	id, unset := tagged{`path:"id"`, "a&b"}, (*string)(nil)
	for _, c := range []struct {
		template string
		fields   []tagged
		want     string
	}{
		{"/x?", nil, ""},
		{"/x?uploads&a=b c&d=%2F", nil, "uploads&a=b%20c&d=%2F"},
		{"/x?op=list&id={id}", []tagged{id, {`query:"n"`, new(1)}}, "op=list&id=a%26b&n=1"},
		{"/x?id={id}", []tagged{{`path:"id,reserved"`, "a/b&c=d+e"}}, "id=a/b%26c=d%2Be"},
		{"/x?$filter=Name eq '{id}'", []tagged{{`path:"id,quoted"`, "o'k"}}, "$filter=Name%20eq%20'o''k'"},
		{"/x?op=list&v=1", []tagged{{`query:"op"`, new("get")}}, "op=get&v=1"},
		{"/x?op=list&v=1", []tagged{{`query:"op"`, unset}}, "op=list&v=1"},
		{"/x?op=a&op=b", []tagged{{`query:"op"`, new("get")}}, "op=get"},
		{"/x?%24top=5", []tagged{{`query:"$top"`, new(9)}}, "$top=9"},
		{"/x?id={id}", []tagged{{`query:"id"`, []int{1, 2}}}, "id=1&id=2"},
		{"/x?id={id}&v=1", []tagged{{`query:"id"`, unset}}, "v=1"},
		{"/x?q={text}", []tagged{{`query:"text"`, new("a b")}}, "q=a%20b"},
	} {
		r := mustEncode(t, c.template, c.fields...)
		expect.Equal(t, c.template, r.Path+"?"+r.Query, "/x?"+c.want)
	}
}

func TestQueryNameKeepsOnlyItsDollar(t *testing.T) {
	r := mustEncode(t, "/", tagged{`query:"$filter"`, new("a eq $b")}, tagged{`query:"page[a b]=&"`, new(1)})
	expect.Equal(t, "query", r.Query, "$filter=a%20eq%20%24b&page%5Ba%20b%5D%3D%26=1")
}

func TestReservedValueCannotAddAPairOrAFragment(t *testing.T) {
	wantSerialized(t, []serialization{
		{"query", "reserved", "/a:b?c=d@e,f%2F", "color=/a:b?c=d@e,f%2F"},
		{"query", "reserved", "a&b=c;d#e+f g", "color=a%26b=c%3Bd%23e%2Bf%20g"},
	})
}

// The values are the querystring examples of OpenAPI 3.2.
func TestWholeQueryHasNoName(t *testing.T) {
	wantSerialized(t, []serialization{
		{"query", "whole", jsonValue(t, `{"foo":"a + b","bar":true}`), "foo=a%20%2B%20b&bar=true"},
		{"query", "whole,json", jsonValue(t, `{"numbers":[1,2],"flag":null}`), "%7B%22numbers%22%3A%5B1%2C2%5D%2C%22flag%22%3Anull%7D"},
		{"query", "whole", "$.a.b[1:1]", "%24.a.b%5B1%3A1%5D"},
	})
}
