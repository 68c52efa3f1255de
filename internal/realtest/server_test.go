//go:build real && unix

package realtest

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const startPatience = 2 * time.Minute

// server is a program with a folder of its own, which never runs as root.
type server struct {
	t            *testing.T
	program, dir string
	user         string
	credential   *syscall.Credential
}

func newServer(t *testing.T, name string) *server {
	t.Helper()
	variable := "STURDY_" + strings.ToUpper(name)
	program, err := exec.LookPath(cmp.Or(os.Getenv(variable), name))
	if err != nil {
		t.Fatalf("%v; install %s, or set %s to the program's absolute path", err, name, variable)
	}
	// Another user could not reach a folder of t.TempDir.
	dir, err := os.MkdirTemp("", "sturdy-"+name)
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })

	s := &server{t: t, program: program, dir: dir}
	account, err := user.Current()
	check(t, err)
	if os.Geteuid() == 0 {
		account, err = user.Lookup("nobody")
		check(t, err)
		uid, _ := strconv.Atoi(account.Uid) // decimal on every Unix
		gid, _ := strconv.Atoi(account.Gid)
		s.credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(t, os.Chown(dir, uid, gid))
	}
	s.user = account.Username
	return s
}

// command passes on none of this process's settings, such as a proxy.
func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.program, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.credential}
	cmd.Env = []string{"HOME=" + s.dir, "USER=" + s.user, "PATH=" + filepath.Dir(s.program) + ":" + os.Getenv("PATH")}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

func (s *server) run(args ...string) {
	s.t.Helper()
	if out, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s %s: %v\n%s", s.program, args, err, out)
	}
}

// start runs the program until the test ends, and returns its first success at a URL.
func (s *server) start(url string, args ...string) []byte {
	s.t.Helper()
	var log strings.Builder
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	check(s.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the end of the test kills it
		close(ended)
	}()
	s.t.Cleanup(func() {
		if <-ended; s.t.Failed() {
			s.t.Logf("the log of %s:\n%s", s.program, &log)
		}
	})
	for deadline := time.After(startPatience); ; {
		if body, ok := fetch(url); ok {
			return body
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ended:
			s.t.Fatalf("%s ended before it answered: %s", s.program, cmd.ProcessState)
		case <-deadline:
			s.t.Fatalf("%s did not answer within %s", s.program, startPatience)
		}
	}
}

func fetch(url string) ([]byte, bool) {
	response, err := (&http.Client{Timeout: 30 * time.Second}).Get(url)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return body, err == nil && response.StatusCode == http.StatusOK
}

// freePorts returns ports of 127.0.0.1 that differ from each other.
func freePorts(t *testing.T, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
