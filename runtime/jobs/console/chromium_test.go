//go:build browser && unix

package console_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
)

// A chromium is a browser that is driven by the DevTools protocol over a pair of pipes. The tests need
// too little of the protocol to justify a driver library.
type chromium struct {
	stderr expect.SyncBuffer
	gone   chan struct{}

	mu       sync.Mutex
	commands *os.File
	calls    int
	waiting  map[int]chan reply
}

// params holds the parameters of a DevTools call.
type params map[string]any

type reply struct {
	ID     int
	Result result
	Error  json.RawMessage
}

// A result has the fields that the tests read, for all kinds of call.
type result struct {
	BrowserContextID, TargetID, SessionID string
	Data                                  []byte
	Result                                struct{ Value json.RawMessage }
	ExceptionDetails                      json.RawMessage
}

// sharedChromium starts one browser for all the tests, since starting takes longer than most tests.
var sharedChromium = sync.OnceValues(func() (*chromium, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w; install Debian's package chromium", err)
	}
	profile, profileErr := os.MkdirTemp("", "chromium")
	childCommands, commands, commandsErr := os.Pipe()
	replies, childReplies, repliesErr := os.Pipe()
	if err := errors.Join(profileErr, commandsErr, repliesErr); err != nil {
		return nil, err
	}
	defer childCommands.Close()
	defer childReplies.Close()
	c := &chromium{gone: make(chan struct{}), commands: commands, waiting: map[int]chan reply{}}

	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--no-startup-window", "--no-first-run",
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-extensions", "--password-store=basic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		// These start processes that no test needs, for each window or page.
		"--disable-features=RenderDocument,BackForwardCache,SpareRendererForSitePerProcess,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,PreloadTopChromeWebUI",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{childCommands, childReplies}, &c.stderr, time.Second
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+profile, "XDG_CACHE_HOME="+profile, "TMPDIR="+profile)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(profile))
	}
	afterTests = func() {
		commands.Close() // Chromium exits when this pipe closes
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the tests are over, however it ends
		os.RemoveAll(profile)
	}
	go c.listen(bufio.NewReader(replies))
	return c, nil
})

// listen hands each reply to its call. Events have no id, and are dropped.
func (c *chromium) listen(replies *bufio.Reader) {
	defer close(c.gone)
	for {
		message, err := replies.ReadBytes(0)
		if err != nil {
			return
		}
		var r reply
		if err := json.Unmarshal(message[:len(message)-1], &r); err != nil {
			r.Error = []byte(err.Error())
		}
		c.mu.Lock()
		if caller := c.waiting[r.ID]; caller != nil {
			caller <- r
			delete(c.waiting, r.ID)
		}
		c.mu.Unlock()
	}
}

// call sends a command to the tab of a session, or to the browser if session is empty.
func (c *chromium) call(session, method string, p params) (result, error) {
	replied := make(chan reply, 1)
	c.mu.Lock()
	c.calls++
	c.waiting[c.calls] = replied
	message, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{c.calls, session, method, p})
	if err == nil {
		_, err = c.commands.Write(append(message, 0))
	}
	c.mu.Unlock()
	if err == nil {
		select {
		case r := <-replied:
			if r.Error != nil || r.Result.ExceptionDetails != nil {
				return result{}, fmt.Errorf("%s %v: %s%s", method, p, r.Error, r.Result.ExceptionDetails)
			}
			return r.Result, nil
		case <-c.gone:
			err = errors.New("the browser has ended")
		case <-time.After(expect.Timeout):
			err = errors.New("no reply")
		}
	}
	return result{}, fmt.Errorf("%s: %w; Chromium said:\n%s", method, err, c.stderr.String())
}
