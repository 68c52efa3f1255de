//go:build real && unix

package realtest

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/sturdy/sturdy/internal/servers"
)

// giteaSettings keep Gitea on loopback and off the network, and make its pages short.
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

func TestGiteaIsCalledThroughTheSpecThatItServes(t *testing.T) {
	gitea, port, password := servers.New(t, "gitea"), servers.FreePorts(t, 1)[0], rand.Text()
	settings := gitea.WriteFile("app.ini", fmt.Appendf(nil, giteaSettings, gitea.User, gitea.Dir, port))
	gitea.Run("--config", settings, "migrate")
	gitea.Run("--config", settings, "admin", "user", "create", "--username", "plant", "--password", password,
		"--email", "plant@plant.example", "--must-change-password=false")

	url := "http://127.0.0.1:" + port
	spec := gitea.Start(url+"/swagger.v1.json", "--config", settings, "web")
	t.Setenv("SUITE_URL", url+"/api/v1")
	t.Setenv("SUITE_PASSWORD", password)
	generate(t, "gitea", spec).runSuite(t)
}
