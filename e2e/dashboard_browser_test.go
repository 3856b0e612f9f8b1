//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience is only there to end a test that has failed.
const patience = 45 * time.Second

// A browser is a tab of headless Chromium. An exception or a breach of the content policy in it fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v; run `bash .ci/tools browser` first", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // As root, Chromium starts only without its sandbox.
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	messages, listened := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(listened)
		for message, err := range messages {
			// The sign-in comes with status 401, which the console notes too.
			if err == nil && (message.IsException() || message.Type == "error" && !strings.Contains(message.Text, "status of 40")) {
				t.Errorf("the console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-listened
	})
	b := &browser{t, ctx}
	b.look(1280, "light")
	return b
}

func act[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	b.must(err)
	return result
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// look sets the window's width, and the system's scheme to light or dark.
func (b *browser) look(width int64, scheme string) {
	b.t.Helper()
	act(b, chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	b.must(err)
}

func (b *browser) open(url string) {
	b.t.Helper()
	act(b, chromedp.Navigate(url))
}

// load does something that loads a page, and returns that page's status.
func (b *browser) load(action chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, action)
	b.must(err)
	return int(response.Status)
}

func (b *browser) follow(selector string) int {
	b.t.Helper()
	return b.load(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) count(selector string) int {
	b.t.Helper()
	return act(b, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
}

// text returns what the first match shows, with single spaces, or "" if there is none.
func (b *browser) text(selector string) string {
	b.t.Helper()
	shown := act(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector)))
	return strings.Join(strings.Fields(shown), " ")
}

// shows waits until the first match shows all of the texts.
func (b *browser) shows(selector string, texts ...string) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	for _, text := range texts {
		for !strings.Contains(b.text(selector), text) {
			if time.Now().After(deadline) {
				b.t.Fatalf("%s shows %q, without %q", selector, b.text(selector), text)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
}

// inspect checks the open page in each look, and saves pictures of it if OSR_SCREENSHOTS names a folder.
func (b *browser) inspect(name string) {
	b.t.Helper()
	const faults = `[
		document.documentElement.scrollWidth > innerWidth && "it scrolls sideways",
		document.querySelectorAll("h1").length !== 1 && "it needs one h1",
		...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].map(e => !e.labels.length && !e.ariaLabel && e.name + " has no label"),
		...performance.getEntriesByType("resource").map(r => !r.name.startsWith(location.origin) && "it loads " + r.name),
		getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128 !== matchMedia("(prefers-color-scheme: dark)").matches && "it ignores the scheme",
	].filter(Boolean).join("; ")`
	for _, look := range []struct {
		width  int64
		scheme string
	}{{360, "light"}, {1280, "dark"}, {1280, "light"}} {
		b.look(look.width, look.scheme)
		file := fmt.Sprintf("%s-%d-%s.png", name, look.width, look.scheme)
		equal(b.t, "faults of "+file, act(b, chromedp.Evaluate[string](faults)), "")
		if folder := os.Getenv("OSR_SCREENSHOTS"); folder != "" {
			b.must(os.WriteFile(filepath.Join(folder, file), act(b, chromedp.FullScreenshot(100)), 0o600))
		}
	}
}
