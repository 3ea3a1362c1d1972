package resilience

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/suite"
)

// crdTemplate stores objects as v1alpha1, so that a read of v1 requires a conversion.
const crdTemplate = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: %[4]s
  names: {kind: %[3]s, plural: %[1]s}
  conversion: %[5]s
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// installCRD creates a CRD and one object of it, and returns a function that breaks or repairs its conversion.
// A CRD affects every guard of the cluster, so the calling test must not be parallel.
func installCRD(t *testing.T, app *scenario.App, plural, group, kind, scope string) (setBroken func(bool)) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(process.Loopback, "0"))
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	conversions := map[bool]string{
		false: "{strategy: None}",
		true:  fmt.Sprintf(`{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://%s/convert"}}}`, listener.Addr()),
	}
	setBroken = func(isBroken bool) {
		app.ApplyYAML(fmt.Appendf(nil, crdTemplate, plural, group, kind, scope, conversions[isBroken]))
	}
	setBroken(false)
	app.ApplyYAML(fmt.Appendf(nil, "{\"apiVersion\": \"%s/v1alpha1\", \"kind\": %q, \"metadata\": {\"name\": \"unrelated\"}}", group, kind))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		objects, err := cluster.Decode(fmt.Appendf(nil, crdTemplate, plural, group, kind, scope, conversions[false]))
		require.NoError(t, err)
		require.NoError(t, s.Cluster.Apply(ctx, "", objects...))
		require.NoError(t, s.Cluster.Delete(ctx, "", objects...))
	})
	return setBroken
}

// deployGuardedApp starts a guard for one namespace, and deploys an app there in mode abort.
func deployGuardedApp(t *testing.T, kubeconfig string, args ...string) *scenario.App {
	t.Helper()
	namespace := suite.NewNamespaceName(t)
	g := s.StartGuard(t, guard.Options{Namespace: namespace, Kubeconfig: kubeconfig, Args: append(args, "--namespace="+namespace)})
	app := scenario.Env{Cluster: s.Cluster, Guard: g}.NewApp(t, namespace, fixture.Mode("abort"))
	app.DeployStable()
	return app
}

func TestBrokenNodePoolConversionBlocksNoVerdict(t *testing.T) {
	app := deployGuardedApp(t, s.Cluster.Kubeconfig, "--hopeless-after=3s", "--doubtful-after=5s", "--autoscaler=none")
	setBroken := installCRD(t, app, "nodepools", "karpenter.sh", "NodePool", "Cluster")
	setBroken(true)
	app.WaitUntil("a failed NodePool watch", func() bool { return app.Guard.TailLog(1, "cannot watch") != "" })

	require.NoError(t, app.Guard.Restart(t.Context()), "the guard must become ready")
	app.AwaitStatus(guard.OK)
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitAborted()
	app.AwaitCondition(metav1.ConditionTrue)
	assert.Contains(t, app.RunCLI("check", app.Name()).Stdout, "InsufficientResources")

	previousLine := app.Guard.TailLog(1, "watching again")
	setBroken(false)
	app.WaitUntil("the NodePool watch to recover", func() bool { return app.Guard.TailLog(1, "watching again") != previousLine })
}

func TestBrokenCertificateConversionDelaysAbortToTheDeadline(t *testing.T) {
	const deadline = 30 * time.Second
	app := deployGuardedApp(t, s.Cluster.Kubeconfig, "--hopeless-after=3s", "--doubtful-after=5s")
	installCRD(t, app, "certificates", "cert-manager.io", "Certificate", "Namespaced")(true)
	app.WaitUntil("a failed Certificate list", func() bool {
		return s.Cluster.Kube.Discovery().RESTClient().Get().AbsPath("/apis/cert-manager.io/v1/certificates").MaxRetries(0).Do(t.Context()).Error() != nil
	})

	shippedAt := time.Now()
	app.ApplyRelease(fixture.ProgressDeadline(deadline), fixture.EnvFromSecret(), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.SecretMissing, Backoff: time.Second}))
	app.AwaitAborted()
	assert.GreaterOrEqual(t, time.Since(shippedAt), deadline-time.Second, "an unread Certificate could create the Secret")
	assert.Equal(t, "ContainerConfig", app.AwaitCondition(metav1.ConditionTrue).Reason)
}
