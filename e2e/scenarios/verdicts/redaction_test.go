package verdicts

import (
	"fmt"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// envPolicy denies pods with an env variable. It is a format string of the namespace and the messageExpression.
const envPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  variables: [{name: env, expression: "object.spec.containers[0].env[0]"}]
  validations: [{expression: "!has(object.spec.containers[0].env)", messageExpression: %[2]q}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`

func TestEnvValueInDenialIsRedacted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ secret, messageExpression string }{
		"json": {"plum-orchard-4417", `'literal env is forbidden: {"name": "' + variables.env.name + '", "value": "' + variables.env.value + '"}'`},
		// No pattern matches this message. Only the pod template shows that it quotes a value.
		"plain text": {"walnut-harbour-9023", `'literal env is forbidden, move ' + variables.env.value + ' out of the manifest'`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t)
			app.ApplyYAML(fmt.Appendf(nil, envPolicy, app.Namespace, c.messageExpression))
			release := fixture.Env("DB_PASSWORD", c.secret)
			var denial error
			app.WaitUntil("the policy to be enforced", func() bool {
				pod := fixture.KindPod.BuildWorkload(fixture.Rollout(release)).(*corev1.Pod)
				_, denial = s.Cluster.Kube.CoreV1().Pods(app.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				return denial != nil
			})
			require.ErrorContains(t, denial, c.secret)

			app.ApplyRelease(release)

			verdict := app.AwaitAbortVerdict()
			assert.Equal(t, "AdmissionDenied", verdict.Cause)
			assert.Contains(t, verdict.Message, "literal env is forbidden")
			assertNotDisclosed(t, app, c.secret)
		})
	}
}

func TestPasswordInImageNameIsRedacted(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(fixture.Image("user:pa/ss@registry.example/web"), simulateFault(kubelet.InvalidImageName))

	verdict := app.AwaitAbortVerdict()
	assert.Equal(t, "ImagePull", verdict.Cause)
	assert.Contains(t, verdict.Message, "registry.example/web")
	assertNotDisclosed(t, app, "pa/ss")
}

// assertNotDisclosed checks that secret is in nothing that the guard has written or serves about an aborted Rollout.
func assertNotDisclosed(t *testing.T, app *scenario.App, secret string) {
	t.Helper()
	hash := app.AwaitAbortVerdict().Hash
	app.AwaitReportOutcomes("Aborted")
	reports, err := s.Cluster.Kube.Discovery().RESTClient().Get().AbsPath(scenario.ReportsPath, "namespaces", app.Namespace, "stallreports").DoRaw(t.Context())
	require.NoError(t, err)
	_, verdict, err := s.Guard.Get(t.Context(), "/verdict?namespace="+app.Namespace+"&rollout="+fixture.Name)
	require.NoError(t, err)
	var events *corev1.EventList
	app.WaitUntil("an Event from the guard", func() bool {
		events, err = s.Cluster.Kube.CoreV1().Events(app.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "source=rollout-guard"})
		return err == nil && len(events.Items) > 0
	})
	var abortMessage string
	for _, condition := range app.GetRollout().Status.Conditions {
		if condition.Type == rolloutsv1.RolloutProgressing {
			abortMessage = condition.Message
		}
	}

	for output, content := range map[string]string{
		"GuardStalled condition": app.AwaitCondition(metav1.ConditionTrue).Message,
		"abort message":          abortMessage,
		"Events":                 events.String(),
		"measurements":           fmt.Sprint(app.ListMeasurements(hash)),
		"StallReport":            string(reports),
		"/verdict":               verdict,
		"check":                  app.RunCLI("check", fixture.Name).Stdout,
	} {
		assert.NotEmpty(t, content, output)
		assert.NotContains(t, content, secret, output)
	}
	assert.Empty(t, s.Guard.TailLog(3, secret), "log")
}
