package golden_test

import (
	"slices"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/security/api"
)

// credentials lists what the last request had in each place where one can go.
func credentials(src *stub.Source) []string {
	all := []string{src.Header.Get("Authorization"), src.Header.Get("X-Site-Key"), src.Header.Get("Cookie"), src.URL.RawQuery}
	return slices.DeleteFunc(all, func(c string) bool { return c == "" })
}

func TestAnOperationGetsOnlyTheCredentialsThatItAsksFor(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithBasicAuth("Aladdin", "open sesame"), api.WithBearerToken("T"), api.WithLink("L"))
	want.NoError(t, client.Inherited(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="}) // the example of RFC 7617
	want.NoError(t, client.Either(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"Bearer T"})
	want.NoError(t, client.Signed(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"sig=L"})
	want.NoError(t, client.Open(t.Context(), nil))
	want.Equal(t, credentials(src), []string{})
}

func TestTheSchemesOfOneAlternativeGoTogether(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithSite("K"), api.WithSession("S"))
	want.NoError(t, client.Either(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"K", "sid=S"})
}

func TestWithNoCredentialsARequestGoesWithout(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.Inherited(t.Context(), nil))
	want.Equal(t, credentials(src), []string{})
}
