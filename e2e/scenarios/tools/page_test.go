package tools

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const htmlInjection = `</dd><img src=x onerror="document.title='pwned'"><script>document.title='pwned'</script>`

// pageFixture is a browser, and a guard that watches one workload in each state.
type pageFixture struct {
	browser
	guard                              *guard.Guard
	healthy, stalled, waiting, aborted *scenario.App
}

func TestPage(t *testing.T) {
	t.Parallel()
	p := pageFixture{browser: startBrowser(t), healthy: s.NewApp(t, "accounts"), stalled: s.NewApp(t, "search"), waiting: s.NewApp(t, "checkout"), aborted: s.NewApp(t, "billing")}
	p.guard = s.StartGuard(t, guard.Options{Namespace: p.healthy.Namespace, Args: []string{
		"--namespace=accounts,search,checkout,billing,late-addition", "--doubtful-after=9m", "--save-logs",
	}})
	for _, app := range []*scenario.App{p.healthy, p.stalled, p.waiting, p.aborted} {
		// Guard is set after NewApp, so that the releases have no analysis template.
		app.Guard = p.guard
	}
	p.healthy.DeployStable()
	p.stalled.DeployStable()
	p.aborted.DeployStable()
	shortBudgets := fixture.Budgets(time.Second, time.Second)
	p.stalled.ApplyRelease(shortBudgets, fixture.KubeletFault(kubelet.Fault{Kind: kubelet.ImageNotFound, Backoff: time.Second}))
	p.aborted.ApplyRelease(shortBudgets, fixture.Mode("abort"), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second, LogOutput: "starting\nFATAL: column price does not exist\n"}))
	releaseToFullPool(p.waiting)
	p.stalled.AwaitStatus(guard.Stalled)
	p.waiting.AwaitStatus(guard.Waiting)
	p.aborted.AwaitAbortVerdict()
	p.aborted.AwaitReportOutcomes("Aborted")

	// The subtests run in order, because later ones change the workloads and the guard.
	for _, step := range []struct {
		name  string
		check func(pageFixture)
	}{
		{"overview", pageFixture.testOverview}, {"workload", pageFixture.testWorkloadPage}, {"phone", pageFixture.testNarrowViewport}, {"filters", pageFixture.testFilters}, {"dropdown", pageFixture.testNamespaceDropdown},
		{"invalid URLs", pageFixture.testInvalidURLs}, {"refresh", pageFixture.testRefresh}, {"fault other than capacity", pageFixture.testNonCapacityFault}, {"offline notice", pageFixture.testOfflineNotice},
	} {
		t.Run(step.name, func(t *testing.T) {
			p.T = t
			p.open(p.guard.URL, 1100)
			step.check(p)
		})
	}
}

func (p pageFixture) getStatusBadges() []string { return p.getTexts("h2 .badge, td .badge") }

func (p pageFixture) testOverview() {
	assert.Equal(p, []string{"stalled", "waiting", "aborted", "ok"}, p.getStatusBadges())
	assert.Subset(p, p.getTexts(".reason"), []string{"taint dedicated=batch:NoSchedule", "too small for 4 CPUs (at most 2)"})
	assert.Contains(p, p.getMainText(), "would hold it if empty")
	assert.Regexp(p, `^at [\d: -]+ UTC, \w+ ago$`, p.getTexts(".aborted .clock")[0])
	assert.Contains(p, p.getTexts("code"), "kubectl argo rollouts retry rollout web -n billing")
	assert.NotContains(p, p.getMainText(), "`")
	assert.NotEqual(p, p.setColorScheme("dark"), p.setColorScheme("light"))
	assert.Equal(p, "1 stalled · rollout-guard", evaluate[string](p.browser, `document.title`))
	assert.Empty(p, evaluate[[]string](p.browser, `performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.startsWith(location.origin))`))
	p.await(fmt.Sprintf(`document.querySelector(".waiting time").textContent != %q`, p.getTexts(".waiting time")[0]))
}

const billingQuery = "?kind=Rollout&name=web&namespace=billing"

func (p pageFixture) testWorkloadPage() {
	p.runScript(`document.querySelector("article.aborted h2 a").click()`)
	p.awaitQueryString(billingQuery)
	assert.Equal(p, []string{"All › billing › Rollout web"}, p.getTexts(".path"))
	assert.Contains(p, p.getTexts(".report pre")[0], "FATAL: column price does not exist")
	assert.Contains(p, p.getTexts("li"), "web: image registry.example/web:1 → registry.example/web:2")
	p.saveScreenshot("workload")

	p.open(p.guard.URL+"/?view=history", 1100)
	assert.ElementsMatch(p, []string{"aborted", "stalled"}, p.getStatusBadges())
	p.saveScreenshot("history")
}

func (p pageFixture) testNarrowViewport() {
	for name, path := range map[string]string{"overview": "", "workload": billingQuery, "history": "?view=history"} {
		p.open(p.guard.URL+"/"+path, 390)
		p.saveScreenshot("phone-" + name)
		assert.LessOrEqual(p, evaluate[int](p.browser, `document.documentElement.scrollWidth`), 390, name)
		assert.Empty(p, evaluate[[]string](p.browser,
			`[...document.querySelectorAll("td, dd, .reasons, .names")].filter((e) => e.offsetWidth < 150 && e.offsetHeight > e.offsetWidth && e.textContent).map((e) => e.textContent)`), name)
	}
}

func (p pageFixture) testFilters() {
	p.runScript(`document.querySelector(".tallies .waiting").click()`)
	p.awaitQueryString("?status=waiting")
	assert.Equal(p, []string{"waiting"}, p.getStatusBadges())

	p.runScript(`document.forms[0].q.focus()`)
	require.NoError(p, chromedp.Do(p.ctx, chromedp.KeyEvent("sear"+kb.Enter)))
	p.awaitQueryString("?namespace=&q=sear")
	assert.Equal(p, []string{"stalled"}, p.getStatusBadges())
}

func (p pageFixture) testNamespaceDropdown() {
	p.runScript(`window.stayed = true; document.forms[0].namespace.focus()`)
	require.NoError(p, chromedp.Do(p.ctx, chromedp.KeyEvent(kb.ArrowDown)))
	s.NewApp(p.T, "late-addition").DeployStable()
	p.await(`[...document.forms[0].namespace].some((option) => option.value == "late-addition")`)
	assert.Equal(p, "accounts", evaluate[string](p.browser, `window.stayed && document.forms[0].namespace.value`))

	p.runScript(`document.querySelector("button").click()`)
	p.awaitQueryString("?namespace=accounts&q=")
	assert.Equal(p, []string{"ok"}, p.getStatusBadges())
	p.runScript(`history.back()`)
	p.await(`location.search == "" && document.forms[0].namespace.value == ""`)
}

func (p pageFixture) testInvalidURLs() {
	for path, expectedText := range map[string]string{
		"/?namespace=Shop!": "There is no such page: parameter namespace", "/no/where": "There is no such page",
		"/?namespace=default": "does not watch the namespace default", "/?namespace=search&name=api": "no workload named api",
	} {
		p.open(p.guard.URL+path, 1100)
		assert.Contains(p, p.getMainText(), expectedText)
	}
}

// testRefresh also reorders the card that has the focus and the selection.
func (p pageFixture) testRefresh() {
	p.runScript(`document.querySelector("article.stalled h2 a").focus(); getSelection().selectAllChildren(document.querySelector("article.stalled b"))`)

	p.waiting.PostAutoscalerEvent(fixture.AutoscalerEvent{Reason: "TriggeredScaleUp", Message: htmlInjection})
	p.stalled.Abort()
	p.await(fmt.Sprintf(`document.querySelector("article.waiting").textContent.includes(%q) && !document.querySelector("article.stalled")`, htmlInjection))

	assert.Equal(p, []string{"waiting", "aborted", "aborted", "ok", "ok"}, p.getStatusBadges())
	assert.Equal(p, "ImagePull search/web", evaluate[string](p.browser, `getSelection() + " " + document.activeElement.textContent`))
	assert.Empty(p, p.getTexts("main img, main script"))
}

func (p pageFixture) testNonCapacityFault() {
	p.healthy.ApplyRelease(fixture.PodAffinity("absent"))
	p.await(`document.querySelector("[data-key='rollout accounts/web'] .picture") != null`)
	assert.NotContains(p, p.getTexts("[data-key='rollout accounts/web']")[0], "if empty")
}

func (p pageFixture) testOfflineNotice() {
	p.runScript(`getSelection().selectAllChildren(document.querySelector("dd")); scrollTo(0, 10000)`)
	p.guard.Kill()
	p.await(`/stood \d+s ago/.test(document.querySelector("#offline:not([hidden])").textContent)`)

	timestamps, notice := p.getTexts("time"), p.getTexts("#offline")[0]
	p.await(fmt.Sprintf(`parseInt(document.querySelector("#offline span").textContent) > parseInt(%q.match(/\d+/)) + 1`, notice))
	assert.Equal(p, timestamps, p.getTexts("time"))
	assert.True(p, evaluate[bool](p.browser, `scrollY > 0 && document.querySelector("#offline").getBoundingClientRect().top == 0`))
}
