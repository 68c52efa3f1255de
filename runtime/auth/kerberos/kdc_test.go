//go:build real

package kerberos_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/auth/kerberos"
)

// A kdc runs the MIT KDC from Debian's krb5-kdc and krb5-admin-server packages, with all its
// files in a temporary directory.
type kdc struct {
	t     *testing.T
	dir   string
	realm kerberos.Realm
}

const profile = `[libdefaults]
default_realm = %[1]s
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
[realms]
%[1]s = {
kdc = %[2]s
kdc_listen = %[2]s
kdc_tcp_listen = %[2]s
database_name = %[3]s/principal
key_stash_file = %[3]s/stash
}
[logging]
kdc = FILE:%[3]s/kdc.log
default = FILE:%[3]s/admin.log
`

func startKDC(t *testing.T) *kdc {
	address := freeAddress(t)
	k := &kdc{t, t.TempDir(), kerberos.Realm{Name: realmName, KDCs: []string{address}}}
	if err := os.WriteFile(k.file("krb5.conf"), fmt.Appendf(nil, profile, realmName, address, k.dir), 0o600); err != nil {
		t.Fatal(err)
	}
	k.run("kdb5_util", "create", "-s", "-P", "master")
	k.admin("addprinc", "+requires_preauth", "-pw", rightPassword, "operator")
	k.admin("addprinc", "-randkey", "HTTP/plant.test")
	k.admin("ktadd", "-k", k.file("service.keytab"), "HTTP/plant.test")

	server := k.command("krb5kdc", "-n")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return k
		}
	}
	t.Fatalf("the KDC did not start: %s", k.log())
	return nil
}

func (k *kdc) file(name string) string { return filepath.Join(k.dir, name) }

func (k *kdc) command(name string, args ...string) *exec.Cmd {
	if _, err := exec.LookPath(name); err != nil {
		name = "/usr/sbin/" + name
	}
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.file("krb5.conf"), "KRB5_KDC_PROFILE="+os.DevNull)
	return cmd
}

func (k *kdc) run(name string, args ...string) {
	k.t.Helper()
	if out, err := k.command(name, args...).CombinedOutput(); err != nil {
		k.t.Fatalf("%s, from krb5-kdc and krb5-admin-server: %v\n%s", name, err, out)
	}
}

func (k *kdc) admin(args ...string) {
	k.t.Helper()
	k.run("kadmin.local", append([]string{"-p", "admin"}, args...)...)
}

func (k *kdc) log() string {
	text, _ := os.ReadFile(k.file("kdc.log"))
	return string(text)
}

func (k *kdc) wantLogged(count int, words string) {
	k.t.Helper()
	if got := strings.Count(k.log(), words); got != count {
		k.t.Errorf("the KDC logged %s %d times, want %d:\n%s", words, got, count, k.log())
	}
}
