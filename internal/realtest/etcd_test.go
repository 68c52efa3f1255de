//go:build real && unix

package realtest

import (
	"testing"

	"github.com/sturdy/sturdy/internal/servers"
)

func TestEtcdIsCalledThroughItsJSONGateway(t *testing.T) {
	spec := plantSpec(t, "etcd-3.4.23.swagger.json")
	ports := servers.FreePorts(t, 2)
	url, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	servers.New(t, "etcd").Start(url+"/health", "--data-dir", "data",
		"--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	t.Setenv("SUITE_URL", url)
	generate(t, "etcd", spec).runSuite(t)
}
