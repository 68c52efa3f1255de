package golden_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/security/api"
	"github.com/sturdy/sturdy/runtime/auth/ntlm"
	"github.com/sturdy/sturdy/runtime/source"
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

func TestTheSchemesOfOneAlternativeAreSentTogether(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithSite("K"), api.WithSession("S"))
	want.NoError(t, client.Either(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"K", "sid=S"})
}

func TestClientCredentialsGoToTheTokenURLThatTheUserGives(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithClientCredentials("https://login.test/token", "Aladdin", "sesame", "read"))
	src.RespondJSON(401, `{"error": "invalid_client"}`)
	want.Equal(t, errors.Is(client.Machine(t.Context(), nil), source.ErrRejected), true)
	want.Equal(t, []string{src.URL.String(), src.Body}, []string{"https://login.test/token", "grant_type=client_credentials&scope=read"})
}

func TestTheClientCredentialsTokenIsSentAsABearerToken(t *testing.T) {
	client, src := stub.Connect(t, api.New, api.WithClientCredentials("https://login.test/token", "Aladdin", "sesame"))
	src.RespondJSON(200, `{"access_token": "T"}`)
	want.NoError(t, client.Machine(t.Context(), nil))
	want.Equal(t, credentials(src), []string{"Bearer T"})
}

func TestNTLMGoesOnlyToTheOperationsThatNegotiate(t *testing.T) {
	client, src := stub.Connect(t, api.New, source.WithAuth(ntlm.Password("user", "password")))
	want.NoError(t, client.Domain(t.Context(), nil))
	want.Equal(t, strings.HasPrefix(src.Header.Get("Authorization"), "NTLM "), true)
	want.NoError(t, client.Signed(t.Context(), nil))
	want.Equal(t, credentials(src), []string{})
}

func TestAClientWithoutCredentialsSendsNone(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.Inherited(t.Context(), nil))
	want.Equal(t, credentials(src), []string{})
}
