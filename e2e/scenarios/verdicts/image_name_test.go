package verdicts

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

// Each runtime quotes the repository without its tag, where it could match the pattern for a registry's rate limit.
func TestImageNameIsNotReadAsThrottling(t *testing.T) {
	t.Parallel()
	const image = "acme/rate-limiter:2"
	for name, pullError := range map[string]string{
		"containerd denied": `failed to pull and unpack image "docker.io/acme/rate-limiter:2": failed to resolve reference "docker.io/acme/rate-limiter:2": ` +
			`unexpected status from HEAD request to https://registry-1.docker.io/v2/acme/rate-limiter/manifests/2: 401 Unauthorized`,
		"cri-o missing": `initializing source docker://acme/rate-limiter:2: reading manifest 2 in docker.io/acme/rate-limiter: manifest unknown`,
		"docker denied": `Error response from daemon: pull access denied for acme/rate-limiter, repository does not exist or may require 'docker login'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t)
			// With this back-off the simulated kubelet reports one attempt, and the test reports the later ones.
			app.ApplyRelease(fixture.Image(image), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.ImageNotFound, Backoff: time.Hour}))
			pod := awaitStartedCanaryPod(app)
			updatePodStatus(t, pod, func(live *corev1.Pod) { live.Status.ContainerStatuses[0].State.Waiting.Message = pullError })

			event := &corev1.Event{
				Name:           "failed-pull",
				InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: "spec.containers{web}"},
				Source:         corev1.EventSource{Component: "kubelet"}, Type: corev1.EventTypeWarning, Reason: "Failed",
				Message: fmt.Sprintf("Failed to pull image %q: %s", image, pullError), FirstTimestamp: metav1.Now(),
			}
			app.Timeout = time.Minute
			app.WaitUntil("an abort", func() bool {
				event.Count, event.LastTimestamp = event.Count+1, metav1.Now()
				app.Apply(event)
				return app.GetRollout().Status.Abort
			})

			verdict := app.AwaitMetricAbort()
			assert.Equal(t, "ImagePull", verdict.Cause)
			assert.Equal(t, guard.Doubtful, verdict.Outlook)
		})
	}
}
