package connector_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// TestMain makes a copy of the test binary a connector, which is named after the copy.
func TestMain(m *testing.M) {
	if name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); strings.HasPrefix(name, "plant-") {
		connector.Main(name, func(c *connector.Connector, s settings) error {
			c.Go(func(ctx context.Context, _ *jobs.Node) error {
				for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
					switch fault, _ := os.ReadFile(c.Path("fault")); string(fault) {
					case "error":
						return errors.New("the valve refuses " + string(s.Password))
					case "panic":
						panic("the valve has burst")
					}
				}
				return nil
			})
			return declareTags(c, s)
		})
	}
	os.Exit(m.Run())
}

// A windowsService is a connector that is installed in Wine's service manager.
type windowsService struct {
	*fixture
	name, program string
	manager       *mgr.Mgr
	// logStart is the size of Wine's log before the test.
	logStart int
}

func newWindowsService(t *testing.T, name string) *windowsService {
	if expect.WineLog() == "" {
		t.Skip("it installs a service, so it runs only in the throw-away prefix of make test-windows")
	}
	s := &windowsService{fixture: newFixture(t), name: name}
	s.dir = filepath.Join(s.dir, "Plant Data")
	expect.NoError(t, os.Mkdir(s.dir, 0o700))
	s.configure("")
	self, err := os.ReadFile(os.Args[0])
	expect.NoError(t, err)
	s.program, s.logStart = filepath.Join(s.dir, name+".exe"), len(s.events())
	expect.NoError(t, os.WriteFile(s.program, self, 0o700))
	s.manager, err = mgr.Connect()
	expect.NoError(t, err)
	t.Cleanup(func() {
		_ = exec.Command(s.program, "uninstall").Run() // the test may have done it
		expect.NoError(t, s.manager.Disconnect())
		expect.Eventually(t, "the process ends", func() bool { return os.Remove(s.program) == nil })
		if t.Failed() {
			t.Log(s.events())
		}
	})
	return s
}

func (s *windowsService) command(code int, text, program string, args ...string) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		s.Fatalf("%v should exit with %d and print %q: %v\n%s", args, code, text, err, out)
	}
}

func (s *windowsService) with(use func(*mgr.Service) error) {
	s.Helper()
	service, err := s.manager.OpenService(s.name)
	expect.NoError(s, err)
	defer service.Close()
	expect.NoError(s, use(service))
}

func (s *windowsService) waitUntil(state svc.State) (status svc.Status) {
	s.Helper()
	expect.Eventually(s, "the service reaches its state", func() bool {
		time.Sleep(20 * time.Millisecond)
		s.with(func(service *mgr.Service) (err error) { status, err = service.Query(); return err })
		return status.State == state
	})
	return status
}

func (s *windowsService) installAndStart() {
	s.Helper()
	s.command(0, "sc.exe start "+s.name, s.program, "install")
	s.command(0, "", "sc.exe", "start", s.name)
	s.waitUntil(svc.Running)
	s.waitForRecords()
}

func (s *windowsService) events() string {
	log, err := os.ReadFile(expect.WineLog())
	expect.NoError(s, err)
	return string(log[s.logStart:])
}

// wantEvent waits for an event that Wine traces with that class: trace, warn or err.
func (s *windowsService) wantEvent(class, text string) {
	s.Helper()
	expect.Eventually(s, "the event log has "+text, func() bool {
		return slices.ContainsFunc(strings.Split(s.events(), "\n"), func(line string) bool {
			return strings.Contains(line, class+":eventlog:ReportEventW") && strings.Contains(line, text)
		})
	})
	expect.Equal(s, "the event log has the password", strings.Contains(s.events(), password), false)
}

func TestServiceCollectsAndStopsCleanly(t *testing.T) {
	s := newWindowsService(t, "plant-stop")
	s.installAndStart()
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services\plant-stop`, registry.QUERY_VALUE)
	expect.NoError(t, err)
	command, _, commandErr := key.GetStringValue("ImagePath")
	account, _, accountErr := key.GetStringValue("ObjectName")
	start, _, startErr := key.GetIntegerValue("Start")
	expect.NoError(t, errors.Join(commandErr, accountErr, startErr, key.Close()))
	expect.Equal(t, "command", command, `"`+s.program+`" run -config "`+filepath.Join(s.dir, "connector.json")+`"`)
	expect.Equal(t, "account", account, `NT SERVICE\plant-stop`)
	expect.Equal(t, "start type", start, mgr.StartAutomatic)
	expect.Equal(t, "accepted requests", s.waitUntil(svc.Running).Accepts, svc.AcceptStop|svc.AcceptShutdown)
	s.command(1, "exists already", s.program, "install")

	s.command(0, "", "sc.exe", "stop", s.name)
	expect.Equal(t, "exit code", s.waitUntil(svc.Stopped).Win32ExitCode, 0)
	s.wantEvent("trace", "msg=stopped")
	s.command(0, "Removed", s.program, "uninstall")
	s.command(1, "no service named plant-stop", s.program, "uninstall")
}

func TestUninstallStopsTheServiceAndKeepsItsData(t *testing.T) {
	s := newWindowsService(t, "plant-remove")
	s.installAndStart()
	s.command(0, "Removed", s.program, "uninstall")
	s.wantEvent("trace", "msg=stopped")
	s.command(0, `"LastSuccess"`, s.program, "status", "-json")
}

func TestServiceThatFailsExitsWithAFailureAndSaysWhy(t *testing.T) {
	s := newWindowsService(t, "plant-fail")
	s.installAndStart()
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_QUERY_INFORMATION, false, s.waitUntil(svc.Running).ProcessId)
	expect.NoError(t, err)
	s.write("fault", "error")
	s.wantEvent("err", "the valve refuses [hidden]")
	_, err = windows.WaitForSingleObject(process, uint32(expect.Timeout.Milliseconds()))
	var code uint32
	expect.NoError(t, errors.Join(err, windows.GetExitCodeProcess(process, &code), windows.CloseHandle(process)))
	expect.Equal(t, "exit code", code, 1)
}

func TestServiceLogsAMistakeInItsFile(t *testing.T) {
	s := newWindowsService(t, "plant-mistake")
	s.command(0, "Installed", s.program, "install")
	s.configure(`"Sever": {},`)
	_ = exec.Command("sc.exe", "start", s.name).Run() // it may see the service before or after its end
	s.wantEvent("err", "Sever: unknown key")
}

func TestServiceLeavesItsPanicInAFile(t *testing.T) {
	s := newWindowsService(t, "plant-panic")
	s.installAndStart()
	s.write("fault", "panic")
	expect.Eventually(t, "the file has the panic", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "connector.crash.log"))
		return strings.Contains(string(text), "the valve has burst")
	})
}

func TestServiceOfAnotherProgramIsLeftAlone(t *testing.T) {
	s := newWindowsService(t, "plant-other")
	other, err := s.manager.CreateService(s.name, `C:\other.exe`, mgr.Config{Description: "Another program"})
	expect.NoError(t, err)
	defer other.Close()
	s.command(1, "exists already", s.program, "install")
	s.command(1, "no service named plant-other", s.program, "uninstall")
	expect.NoError(t, other.Delete())
}
