//go:build real && unix

package realtest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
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

func TestGiteaIsCalledThroughTheDescriptionThatItServes(t *testing.T) {
	gitea, port, password := newServer(t, "gitea"), freePorts(t, 1)[0], rand.Text()
	settings := filepath.Join(gitea.dir, "app.ini")
	check(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, gitea.user, gitea.dir, port), 0o600))
	if owner := gitea.credential; owner != nil {
		check(t, os.Chown(settings, int(owner.Uid), int(owner.Gid))) // Gitea adds its secrets
	}
	gitea.run("--config", settings, "migrate")
	gitea.run("--config", settings, "admin", "user", "create", "--username", "plant", "--password", password,
		"--email", "plant@plant.example", "--must-change-password=false")

	url := "http://127.0.0.1:" + port
	description := gitea.start(url+"/swagger.v1.json", "--config", settings, "web")
	t.Setenv("SUITE_URL", url+"/api/v1")
	t.Setenv("SUITE_PASSWORD", password)
	generate(t, "gitea", description).runSuite(t)
}
