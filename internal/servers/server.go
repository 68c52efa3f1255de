//go:build unix

package servers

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

	"github.com/sturdy/sturdy/internal/expect"
)

const startTimeout = 2 * time.Minute

// A Server is a program with its own working directory. It never runs as root.
type Server struct {
	// Dir is the directory, and User the account that owns it.
	Dir, User string

	t          testing.TB
	program    string
	credential *syscall.Credential

	// process is the latest that Start has started, and ended is closed when it has ended.
	process *os.Process
	ended   <-chan struct{}
}

// New finds the program at the path in the variable STURDY_<NAME>, on the PATH, or else at the last
// of the given places.
func New(t testing.TB, name string, places ...string) *Server {
	t.Helper()
	variable := "STURDY_" + strings.ToUpper(name)
	program, err := exec.LookPath(cmp.Or(os.Getenv(variable), name))
	if err != nil && len(places) > 0 && os.Getenv(variable) == "" {
		program, err = exec.LookPath(places[len(places)-1])
	}
	if err != nil {
		t.Fatalf("%v; install %s, or set %s to the program's absolute path", err, name, variable)
	}
	// t.TempDir would not be accessible to another user.
	dir, err := os.MkdirTemp("", "sturdy-"+name)
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, os.RemoveAll(dir)) })

	s := &Server{t: t, program: program, Dir: dir}
	account, err := user.Current()
	expect.NoError(t, err)
	if os.Geteuid() == 0 {
		account, err = user.Lookup("nobody")
		expect.NoError(t, err)
		uid, _ := strconv.Atoi(account.Uid) // decimal on every Unix
		gid, _ := strconv.Atoi(account.Gid)
		s.credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		expect.NoError(t, os.Chown(dir, uid, gid))
	}
	s.User = account.Username
	return s
}

// WriteFile puts a file that the program owns into its directory, and returns the path.
func (s *Server) WriteFile(name string, data []byte) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	expect.NoError(s.t, os.WriteFile(path, data, 0o600))
	if owner := s.credential; owner != nil {
		expect.NoError(s.t, os.Chown(path, int(owner.Uid), int(owner.Gid)))
	}
	return path
}

// command passes on none of this process's environment, such as proxy settings, except PATH.
func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.program, args...)
	cmd.Dir, cmd.SysProcAttr = s.Dir, &syscall.SysProcAttr{Credential: s.credential}
	cmd.Env = []string{"HOME=" + s.Dir, "USER=" + s.User, "PATH=" + filepath.Dir(s.program) + ":" + os.Getenv("PATH")}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run runs the program to its end.
func (s *Server) Run(args ...string) {
	s.t.Helper()
	if out, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s %s: %v\n%s", s.program, args, err, out)
	}
}

// Start runs the program until the test ends. It polls the URL, and returns the first 200 body.
func (s *Server) Start(url string, args ...string) []byte {
	s.t.Helper()
	var body []byte
	cmd := s.command(args...)
	s.ended = s.launch(cmd, func() (ok bool) {
		body, ok = fetch(url)
		return ok
	})
	s.process = cmd.Process
	return body
}

// Kill ends the program with SIGKILL. Its directory stays, so [Server.Start] can start it again.
func (s *Server) Kill() {
	s.t.Helper()
	expect.NoError(s.t, s.process.Kill())
	<-s.ended
}

// launch returns once the program is ready. The channel is closed when it has ended.
func (s *Server) launch(cmd *exec.Cmd, ready func() bool) <-chan struct{} {
	s.t.Helper()
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	expect.NoError(s.t, cmd.Start())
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
	for deadline := time.After(startTimeout); ; {
		if ready() {
			return ended
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ended:
			s.t.Fatalf("%s ended before it was ready: %s", s.program, cmd.ProcessState)
		case <-deadline:
			s.t.Fatalf("%s was not ready within %s", s.program, startTimeout)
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

// FreePorts returns ports of 127.0.0.1 that differ from each other.
func FreePorts(t testing.TB, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		expect.NoError(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
