package osservice

import (
	"context"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// Run calls run, and returns its error. If the service manager has started the process, a request to
// stop or shut down ends run's context, log is the event log, and a panic is appended to crashFile.
// Otherwise log is nil.
//
// After an error, the caller must exit. Windows restarts a service whose process ends without having
// reported a stop. Run uses svc directly, because the library's Run cannot return until it is told to stop.
func Run(ctx context.Context, name, crashFile string, run func(ctx context.Context, log io.Writer) error) error {
	if !isService() {
		return run(ctx, nil)
	}
	events, err := eventlog.Open(name) // it stays open for the caller's last words
	if err != nil {
		return err
	}
	// If the directory is closed to the service, the connector has an error of its own to report.
	if file, err := os.OpenFile(crashFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := &handler{run: func() error { return run(ctx, eventWriter{events}) }, cancel: cancel, ended: make(chan error, 2)}
	go func() { h.ended <- svc.Run(name, h) }()
	return <-h.ended
}

// isService reports whether the service manager is the parent process. svc.IsWindowsService also wants
// that process to be in session 0, which it is not under Wine.
func isService() bool {
	if is, _ := svc.IsWindowsService(); is {
		return true
	}
	processes, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(processes) }()
	parent, entry := uint32(os.Getppid()), windows.ProcessEntry32{Size: uint32(reflect.TypeFor[windows.ProcessEntry32]().Size())}
	for err = windows.Process32First(processes, &entry); err == nil; err = windows.Process32Next(processes, &entry) {
		if entry.ProcessID == parent {
			return strings.EqualFold(windows.UTF16ToString(entry.ExeFile[:]), "services.exe")
		}
	}
	return false
}

type handler struct {
	run    func() error
	cancel func()
	ended  chan error
}

const stopWaitMilliseconds = 30_000

// Execute implements [svc.Handler].
func (h *handler) Execute(_ []string, requests <-chan svc.ChangeRequest, statuses chan<- svc.Status) (bool, uint32) {
	status := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	// The second send returns once the first has been reported, so that even a failure at the very
	// start is that of a running service, which Windows restarts.
	statuses <- status
	statuses <- status
	result := make(chan error, 1)
	go func() { result <- h.run() }()
	for {
		select {
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.Shutdown {
				status = svc.Status{State: svc.StopPending, WaitHint: stopWaitMilliseconds}
				h.cancel()
			}
			statuses <- status
		case err := <-result:
			if err == nil {
				return false, 0
			}
			if status.State == svc.StopPending {
				return true, 1 // the operator wants it stopped, so it must not be restarted
			}
			h.ended <- err
			select {} // returning would report a stop
		}
	}
}
