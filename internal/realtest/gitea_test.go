//go:build real && unix

package realtest

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/sturdy/sturdy/internal/servers"
)

// giteaSettings keep Gitea on loopback and off the network, and make its pages short and its password
// check, which every request has, cheap.
const giteaSettings = `RUN_USER = %[1]s
WORK_PATH = %[2]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]s
ROOT_URL = http://127.0.0.1:%[3]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$100$50
[api]
MAX_RESPONSE_ITEMS = 10
DEFAULT_PAGING_NUM = 10
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// A giteaServer has one user, plant.
type giteaServer struct {
	*servers.Server
	url, password, settings string
}

func newGitea(t *testing.T) giteaServer {
	port := servers.FreePorts(t, 1)[0]
	g := giteaServer{Server: servers.New(t, "gitea"), url: "http://127.0.0.1:" + port, password: rand.Text()}
	g.settings = g.WriteFile("app.ini", fmt.Appendf(nil, giteaSettings, g.User, g.Dir, port))
	g.Run("--config", g.settings, "migrate")
	g.Run("--config", g.settings, "admin", "user", "create", "--username", "plant", "--password", g.password,
		"--email", "plant@plant.example", "--must-change-password=false")
	return g
}

// start returns the spec that the server serves.
func (g giteaServer) start() []byte {
	return g.Start(g.url+"/swagger.v1.json", "--config", g.settings, "web")
}

func TestGiteaIsCalledThroughTheSpecThatItServes(t *testing.T) {
	gitea := newGitea(t)
	spec := gitea.start()
	t.Setenv("SUITE_URL", gitea.url+"/api/v1")
	t.Setenv("SUITE_PASSWORD", gitea.password)
	generate(t, "gitea", spec).runSuite(t)
}
