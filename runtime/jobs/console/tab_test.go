//go:build browser && unix

package console_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
)

// A tab operates a page as a person would, with real mouse and key events.
type tab struct {
	t                *testing.T
	fixture          *fixture
	browser          *chromium
	context, session string
}

// browse returns a tab of laptop size that shows the sign-in form.
func (f *fixture) browse(query string) tab {
	f.Helper()
	browser, err := sharedChromium()
	expect.NoError(f, err)
	outside := tab{t: f.T, fixture: f, browser: browser}
	// A context of its own keeps a test's cookies from the others.
	outside.context = outside.call("Target.createBrowserContext", nil).BrowserContextID
	f.Cleanup(func() { outside.call("Target.disposeBrowserContext", params{"browserContextId": outside.context}) })
	return outside.newTab(query)
}

// newTab opens another tab that has the same cookies.
func (b tab) newTab(query string) tab {
	b.t.Helper()
	b.session = ""
	target := b.call("Target.createTarget", params{"url": "about:blank", "browserContextId": b.context}).TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).SessionID
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	b.resize(1280, 800)
	b.open(query)
	return b
}

func (b tab) call(method string, p params) result {
	b.t.Helper()
	r, err := b.browser.call(b.session, method, p)
	expect.NoError(b.fixture, err)
	return r
}

func (f *fixture) browseSignedIn(query string) tab {
	f.Helper()
	b := f.browse(query)
	b.signIn("Ada", password)
	return b
}

func (b tab) signIn(name, password string) {
	b.t.Helper()
	b.fill("#name", name)
	b.fill("#password", password)
	b.follow("button")
}

func (b tab) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// eval returns the value of a JavaScript expression as text.
func (b tab) eval(expression string) (text string) {
	b.t.Helper()
	expect.NoError(b.fixture, json.Unmarshal(b.call("Runtime.evaluate", params{"expression": "String(" + expression + ")"}).Result.Value, &text))
	return text
}

// waitUntil waits for an expression to be true. It ignores errors, which occur while a page loads.
func (b tab) waitUntil(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(expect.Timeout); ; time.Sleep(20 * time.Millisecond) {
		r, err := b.browser.call(b.session, "Runtime.evaluate", params{"expression": "Boolean(" + expression + ")"})
		if string(r.Result.Value) == "true" {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain until %s (%v); the page says:\n%s", expression, err, b.text("body"))
		}
	}
}

func element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return b.eval(element(selector) + ".innerText")
}

func (b tab) waitForText(selector, text string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf("%s.innerText.includes(%q)", element(selector), text))
}

func (b tab) waitForFocus(selector string) {
	b.t.Helper()
	b.waitUntil("document.activeElement === " + element(selector))
}

// loading runs an action that leads to another page, and waits until that page is drawn.
func (b tab) loading(do func()) {
	b.t.Helper()
	b.eval("window.left = true")
	do()
	b.waitUntil(`!window.left && document.readyState === "complete"`)
	b.call("Runtime.evaluate", params{"expression": "new Promise(requestAnimationFrame)", "awaitPromise": true})
}

func (b tab) open(query string) {
	b.t.Helper()
	b.loading(func() { b.call("Page.navigate", params{"url": b.fixture.url + query}) })
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.clickAs(selector, 1)
}

// clickAs makes the first click, or with a count of 2 the second click of a double click.
func (b tab) clickAs(selector string, count int) {
	b.t.Helper()
	b.eval(element(selector) + `.scrollIntoView({block: "center"})`)
	var box struct{ X, Y, Width, Height float64 }
	expect.NoError(b.fixture, json.Unmarshal([]byte(b.eval("JSON.stringify("+element(selector)+".getBoundingClientRect())")), &box))
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": box.X + box.Width/2, "y": box.Y + box.Height/2, "button": "left", "clickCount": count})
	}
}

func (b tab) follow(selector string) {
	b.t.Helper()
	b.loading(func() { b.click(selector) })
}

func (b tab) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.eval(element(selector) + ".select()")
	b.write(text)
}

func (b tab) write(text string) {
	b.t.Helper()
	b.call("Input.insertText", params{"text": text})
}

type key struct {
	name, text string
	code       int
}

var tabKey, enterKey = key{"Tab", "", 9}, key{"Enter", "\r", 13}

func (b tab) press(k key) {
	b.t.Helper()
	b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": k.name, "text": k.text, "windowsVirtualKeyCode": k.code})
	b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": k.name, "windowsVirtualKeyCode": k.code})
}

// tabTo presses Tab until an element has the focus, and checks that the focus is always visible.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 60 {
		b.press(tabKey)
		if b.eval(`document.activeElement !== document.body && getComputedStyle(document.activeElement).outlineStyle === "none"`) == "true" {
			b.t.Errorf("the focus cannot be seen on %s", b.eval("document.activeElement.outerHTML"))
		}
		if b.eval("document.activeElement === "+element(selector)) == "true" {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

// refreshed waits until the script has shown data that was read after this call. It triggers the
// refresh with a visibilitychange event, to avoid waiting for the timer.
func (b tab) refreshed() {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`Date.parse(%s.dateTime) > %d || !document.dispatchEvent(new Event("visibilitychange"))`, element("#read-at"), time.Now().UnixMilli()))
}
