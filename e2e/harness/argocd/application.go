package argocd

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const applicationManifest = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]q}
spec:
  project: default
  source: {repoURL: %[2]q, targetRevision: main, path: .}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]q}
  syncPolicy:
    automated: {selfHeal: true, prune: true}
`

// Application deploys an App from its own git repository, with automatic sync and self-heal.
type Application struct {
	t      *testing.T
	app    *scenario.App
	client dynamic.ResourceInterface
	repo   string
	head   string
}

// Status is a subset of an Application's status. Argo CD's own type compiles only with its replace directives.
type Status struct {
	Sync      struct{ Status, Revision string }
	Health    Health
	Resources []struct{ Health Health }
	// History has an entry for each sync to a new commit.
	History        []struct{ Revision string }
	OperationState struct{ Phase, StartedAt string }
	Conditions     []struct{ Message string }
}

// Health is the result of a health check.
type Health struct{ Status, Message string }

// NewApplication creates an empty repository. The first Commit creates the Application.
func NewApplication(t *testing.T, app *scenario.App) *Application {
	t.Helper()
	client := app.Cluster.Dynamic.Resource(rolloutsv1.SchemeGroupVersion.WithResource("applications")).Namespace(namespace)
	a := &Application{t: t, app: app, client: client, repo: t.TempDir()}
	a.runGit("init", "--initial-branch=main")
	return a
}

// Commit commits release and requests a hard refresh, as a Git webhook would.
func (a *Application) Commit(release *rolloutsv1.Rollout) {
	t := a.t
	t.Helper()
	manifest, err := cluster.Encode(a.app.Kind.BuildWorkload(release))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(a.repo, "rollout.json"), manifest, 0o600))
	a.runGit("add", ".")
	a.runGit("-c", "user.name=e2e", "-c", "user.email=e2e@example.com", "commit", "--message=Release")
	a.head = a.runGit("rev-parse", "HEAD")

	require.NoError(t, a.app.Cluster.ApplyYAML(t.Context(), namespace, fmt.Appendf(nil, applicationManifest, a.app.Namespace, "file://"+a.repo)))
	refresh := []byte(`{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"hard"}}}`)
	_, err = a.client.Patch(t.Context(), a.app.Namespace, types.MergePatchType, refresh, metav1.PatchOptions{})
	require.NoError(t, err)
}

// GetStatus reads the Application's status.
func (a *Application) GetStatus() Status {
	a.t.Helper()
	live, err := a.client.Get(a.t.Context(), a.app.Namespace, metav1.GetOptions{})
	require.NoError(a.t, err)
	content, err := live.MarshalJSON()
	require.NoError(a.t, err)
	var typed struct{ Status Status }
	require.NoError(a.t, json.Unmarshal(content, &typed, json.MatchCaseInsensitiveNames(true)))
	return typed.Status
}

// AwaitHealth waits until the last commit is synced, the Application's health status is health, and the workload's health message contains text.
func (a *Application) AwaitHealth(health, text string) (status Status) {
	a.t.Helper()
	defer func() {
		if a.t.Failed() {
			a.t.Logf("Application: %+v", status)
		}
	}()
	a.app.WaitUntil("a synced Application that is "+health+" "+text, func() bool {
		status = a.GetStatus()
		return status.Sync.Status == "Synced" && status.Sync.Revision == a.head && status.OperationState.Phase == "Succeeded" &&
			status.Health.Status == health && strings.Contains(status.Resources[0].Health.Message, text)
	})
	return status
}

func (a *Application) runGit(args ...string) string {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), "git", args...)
	// Without HOME, git ignores the user's hooks and signing keys.
	cmd.Dir, cmd.Env = a.repo, []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(a.t, err, string(out))
	return strings.TrimSpace(string(out))
}
