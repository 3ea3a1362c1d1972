package kubelet

import (
	"context"
	"strings"
	"time"
)

// startPhase is the phase of container startup that fails. It determines how the failure is reported
// and retried.
type startPhase int

const (
	phaseMount startPhase = iota
	phaseSandbox
	phaseInspectImage
	phasePullImage
	phaseConfigure
)

type startFailure struct {
	phase startPhase
	// message can contain the placeholders IMAGE, POD and CONTAINER.
	message string
}

const pullErrorPrefix = `failed to pull and unpack image "IMAGE": failed to resolve reference "IMAGE": `

var startFailures = map[Kind]startFailure{
	ConfigMapMissing:   {phaseMount, `MountVolume.SetUp failed for volume "settings" : configmap "settings" not found`},
	NoPodNetwork:       {phaseSandbox, `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "5f1c": plugin type="aws-cni" name="aws-cni" failed (add): add cmd: failed to assign an IP address to container`},
	InvalidImageName:   {phaseInspectImage, `Failed to apply default image tag "IMAGE": couldn't parse image name "IMAGE": invalid reference format`},
	ImageNotFound:      {phasePullImage, `rpc error: code = NotFound desc = ` + pullErrorPrefix + `IMAGE: not found`},
	ImageUnauthorized:  {phasePullImage, pullErrorPrefix + `unexpected status from HEAD request to https://registry.example/v2/web/manifests/2: 401 Unauthorized`},
	RegistryThrottling: {phasePullImage, pullErrorPrefix + `unexpected status from HEAD request to https://registry.example/v2/web/manifests/2: 429 Too Many Requests`},
	RegistryDown:       {phasePullImage, pullErrorPrefix + `failed to do request: Head "https://registry.example/v2/web/manifests/2": dial tcp 192.0.2.1:443: connect: connection refused`},
	SecretMissing:      {phaseConfigure, `secret "api" not found`},
	RunsAsRoot:         {phaseConfigure, `container has runAsNonRoot and image will run as root (pod: "POD", container: CONTAINER)`},
}

// failToStart reports failure and retries container creation while the fault is active.
func (w *podWorker) failToStart(ctx context.Context, failure startFailure) {
	container := w.pod.Spec.Containers[0]
	message := strings.NewReplacer("IMAGE", container.Image, "POD", w.formatPodName(), "CONTAINER", container.Name).Replace(failure.message)
	failureCount := int32(0)
	for ; w.isFaultActive(ctx); failureCount++ {
		// A phase without its own backoff is retried at each pod sync.
		delay := w.syncPeriod()
		switch failure.phase {
		case phaseMount:
			w.setWaiting(ctx, "ContainerCreating", "")
			w.recordPodWarning("FailedMount", message)
			delay = min(500*time.Millisecond<<min(failureCount, 10), 122*time.Second)
		case phaseSandbox:
			w.setWaiting(ctx, "ContainerCreating", "")
			w.recordPodWarning("FailedCreatePodSandBox", message)
		case phaseInspectImage:
			w.setWaiting(ctx, "InvalidImageName", message)
			w.recordWarning("InspectFailed", message)
			w.recordWarning("Failed", "Error: InvalidImageName")
		case phasePullImage:
			w.recordNormal("Pulling", `Pulling image "`+container.Image+`"`)
			w.setWaiting(ctx, "ErrImagePull", message)
			w.recordWarning("Failed", `Failed to pull image "`+container.Image+`": `+message)
			w.recordWarning("Failed", "Error: ErrImagePull")
			sleep(ctx, w.initialBackoff()/10)
			w.setWaiting(ctx, "ImagePullBackOff", `Back-off pulling image "`+container.Image+`": ErrImagePull: `+message)
			w.waitForBackoff(ctx, w.computeBackoff(failureCount), func() {
				w.recordNormal("BackOff", `Back-off pulling image "`+container.Image+`"`)
				w.recordWarning("Failed", "Error: ImagePullBackOff")
			})
			delay = 0
		case phaseConfigure:
			w.setWaiting(ctx, "CreateContainerConfigError", message)
			w.recordWarning("Failed", "Error: "+message)
		}
		sleep(ctx, delay)
	}
	if failure.phase == phasePullImage && failureCount > 0 && ctx.Err() == nil {
		w.recordNormal("Pulling", `Pulling image "`+container.Image+`"`)
	}
}
