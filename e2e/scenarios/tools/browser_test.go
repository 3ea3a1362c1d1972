package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// envScreenshots names a directory in which to keep the page's screenshots.
const envScreenshots = "E2E_SCREENSHOTS"

type browser struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(waitTimeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func evaluate[T any](b browser, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b, err)
	return value
}

// await polls expression until it is true. It ignores errors, which occur during a navigation.
func (b browser) await(expression string) {
	b.Helper()
	require.Eventually(b, func() bool {
		isTrue, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression))
		return err == nil && isTrue
	}, waitTimeout, 200*time.Millisecond, expression)
}

func (b browser) getTexts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector))
}

// setColorScheme emulates prefers-color-scheme, and returns the page's background colour.
func (b browser) setColorScheme(scheme string) string {
	b.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b, err)
	b.saveScreenshot(scheme)
	return evaluate[string](b, `getComputedStyle(document.body).backgroundColor`)
}

func (b browser) saveScreenshot(name string) {
	b.Helper()
	if dir := os.Getenv(envScreenshots); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b, err)
		require.NoError(b, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o600))
	}
}

func (b browser) open(url string, width int64) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 500), chromedp.Navigate(url)))
}

// runScript evaluates statements and discards their result.
func (b browser) runScript(statements string) {
	b.Helper()
	evaluate[bool](b, "{"+statements+"; true }")
}

func (b browser) awaitQueryString(query string) {
	b.Helper()
	b.await(fmt.Sprintf(`location.search == %q && document.readyState == "complete"`, query))
}

func (b browser) getMainText() string { b.Helper(); return b.getTexts("main")[0] }
