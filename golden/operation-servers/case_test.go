package otherservers_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/operation-servers/api"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

func connect(t *testing.T, cfg source.Config) (*api.Client, *stub.Script) {
	return stub.ConnectScript(t, api.New, cfg, []stub.Response{{Status: 204}})
}

func TestOperationOnAnotherHostIsNotSentWithoutItsAddress(t *testing.T) {
	c, script := connect(t, source.Config{})
	expect.ErrorSays(t, c.PutFile(t.Context(), nil), `"OperationServers": {"https://upload.example/store/v2/": `)
	expect.NoError(t, c.GetStatus(t.Context(), nil))
	expect.Equal(t, "requests", script.RequestLog(), "GET /status")
}

func TestOperationGoesToTheAddressOfItsServer(t *testing.T) {
	c, script := connect(t, source.Config{
		BaseURL:          "https://source.test/v2?tenant=1",
		OperationServers: map[string]string{"https://Upload.example/store/v2": "https://files.test/in/?zone=a"},
	})
	expect.NoError(t, c.PutFile(t.Context(), nil))
	expect.NoError(t, c.GetStatus(t.Context(), nil))
	expect.Equal(t, "requests", script.RequestLog(), "PUT https://files.test/in/files?zone=a, GET /v2/status?tenant=1")
}

func TestBaseURLOnTheServersHostIsItsAddress(t *testing.T) {
	c, script := connect(t, source.Config{BaseURL: "https://upload.example/store/v2"})
	expect.NoError(t, c.PutFile(t.Context(), nil))
	expect.Equal(t, "requests", script.RequestLog(), "PUT https://upload.example/store/v2/files")
}

func TestInvalidServerAddressIsRejectedByNew(t *testing.T) {
	_, err := api.New(source.Config{BaseURL: "https://source.test", OperationServers: map[string]string{"https://upload.example": "files.test"}})
	expect.ErrorSays(t, err, `OperationServers["https://upload.example"]: want an http or https URL`)
}
