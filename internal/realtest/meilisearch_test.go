//go:build real && unix

package realtest

import (
	"crypto/rand"
	"testing"

	"github.com/sturdy/sturdy/internal/servers"
)

func TestMeilisearchListsAreReadWholeWithNoPagingConfiguration(t *testing.T) {
	spec := fromArchive(t, "servers", "meilisearch-1.5.yaml")
	address, key := "127.0.0.1:"+servers.FreePorts(t, 1)[0], rand.Text()
	servers.New(t, "meilisearch").Start("http://"+address+"/health", "--http-addr", address, "--master-key", key, "--no-analytics",
		"--log-level", "WARN")
	t.Setenv("SUITE_URL", "http://"+address)
	t.Setenv("SUITE_KEY", key)
	generate(t, "meilisearch", spec).runSuite(t)
}
