package deployments

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
)

func TestServiceAccountIsLimitedToAbortWrites(t *testing.T) {
	t.Parallel()
	install, err := manifests.RenderBase("", "abort-deployments")
	require.NoError(t, err)
	token, err := install.ApplyRBAC(t.Context(), s.Cluster)
	require.NoError(t, err)
	config := rest.CopyConfig(s.Cluster.Config)
	config.BearerToken = token
	guardClient, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)

	app, rolloutApp := newStableApp(t, fixture.Recreate()), s.NewDeployedApp(t)
	dryRunPatch := func(namespace, path, patch string) error {
		return guardClient.AppsV1().RESTClient().Patch(types.MergePatchType).
			AbsPath("/apis/apps/v1/namespaces", namespace, path).Param("dryRun", "All").Body([]byte(patch)).Do(t.Context()).Error()
	}
	const imagePatch = `{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"anything"}]}}}}`
	app.WaitUntil("the admission policy to be enforced", func() bool {
		err := dryRunPatch(app.Namespace, "deployments/web", imagePatch)
		return err != nil && dryRunPatch(app.Namespace, "deployments/web", `{"spec":{"paused":true}}`) == nil
	})

	replicaSet := "replicasets/" + app.ListReplicaSets()[0].Name
	for _, write := range [][3]string{
		{app.Namespace, "deployments/web", imagePatch},
		{app.Namespace, "deployments/web", `{"spec":{"paused":true,"replicas":0}}`},
		{app.Namespace, "deployments/web", `{"spec":{"minReadySeconds":5}}`},
		{app.Namespace, "deployments/web", `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`},
		{app.Namespace, "deployments/web", `{"metadata":{"labels":{"a":"b"}}}`},
		{app.Namespace, "deployments/web", `{"metadata":{"finalizers":["example.com/stay"]}}`},
		{app.Namespace, "deployments/web", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"a","uid":"a"}]}}`},
		{app.Namespace, "deployments/web", `{"metadata":{"annotations":{"deprecated.deployment.rollback.to":"1"}}}`},
		{app.Namespace, "deployments/web", `{"metadata":{"annotations":{"rollout-guard/mode":null}}}`},
		{app.Namespace, "deployments/web/status", `{"metadata":{"annotations":{"rollout-guard/mode":"off"}}}`},
		{app.Namespace, "deployments/web/scale", `{"spec":{"replicas":0}}`},
		{app.Namespace, replicaSet, imagePatch},
		{app.Namespace, replicaSet + "/scale", `{"spec":{"replicas":5}}`},
		{rolloutApp.Namespace, "replicasets/" + rolloutApp.ListReplicaSets()[0].Name + "/scale", `{"spec":{"replicas":0}}`},
	} {
		err := dryRunPatch(write[0], write[1], write[2])
		assert.True(t, apierrors.IsForbidden(err), "%s %s: %v", write[1], write[2], err)
	}

	kubeconfig, err := s.Cluster.WriteKubeconfig(cluster.KubeconfigOptions{Token: token})
	require.NoError(t, err)
	app.Guard = s.StartGuard(t, guard.Options{Kubeconfig: kubeconfig, Args: []string{"--abort-deployments", "--hopeless-after=2s", "--namespace=" + app.Namespace}})
	app.ApplyRelease(fixture.OversizedCPU())
	app.AwaitRestoredTo("1")
	app.DeployStable()
}
