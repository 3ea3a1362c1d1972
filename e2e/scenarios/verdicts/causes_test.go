package verdicts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// A permanentFault is a release whose pods never become available.
type permanentFault struct {
	cause, outlook string
	// prepare changes the cluster after the first release is stable.
	prepare func(*scenario.App)
	release fixture.Option
}

var permanentFaults = map[string]permanentFault{
	"memory above every node": {
		cause: "InsufficientResources", outlook: guard.Hopeless,
		release: fixture.Request(corev1.ResourceMemory, "1Ti"),
	},
	"pool full": {
		cause: "InsufficientResources", outlook: guard.Doubtful,
		release: fixture.CPU("8"),
	},
	"selector matches no node": {
		cause: "NodeAffinity", outlook: guard.Hopeless,
		release: fixture.OnPool("no-such-pool"),
	},
	"toleration missing": {
		cause: "UntoleratedTaint", outlook: guard.Hopeless,
		prepare: func(app *scenario.App) {
			app.Apply(fixture.Node("gpu-1", "gpu", fixture.NodeTaint("dedicated", "gpu")))
		},
		release: fixture.OnPool("gpu"),
	},
	"anti-affinity to its own stable": {
		cause: "PodAntiAffinity", outlook: guard.Doubtful,
		release: fixture.PodAntiAffinity(),
	},
	"affinity to an absent app": {
		cause: "PodAffinity", outlook: guard.Doubtful,
		release: fixture.PodAffinity("cache"),
	},
	"host port taken": {
		cause: "HostPort", outlook: guard.Doubtful,
		release: fixture.CombineOptions(fixture.HostPort(8443), fixture.PauseAt(50)),
	},
	"storage class missing": {
		cause: "VolumeUnbound", outlook: guard.Doubtful,
		prepare: func(app *scenario.App) { app.Apply(fixture.PersistentVolumeClaim("data", "no-such-class")) },
		release: fixture.VolumeClaim("data"),
	},
	"scheduler misspelt": {
		cause: "NoScheduler", outlook: guard.Doubtful,
		release: fixture.Scheduler("defualt-scheduler"), //nolint:misspell // The misspelling is the fault under test.
	},
	"request above the quota": {
		cause: "QuotaExceeded", outlook: guard.Hopeless,
		prepare: func(app *scenario.App) { app.SetQuota("2") },
		release: fixture.CPU("3"),
	},
	"quota exhausted": {
		cause: "QuotaExceeded", outlook: guard.Doubtful,
		prepare: func(app *scenario.App) { app.SetQuota("2") },
		release: fixture.CPU("1900m"),
	},
	"service account missing": {
		cause: "AdmissionDenied", outlook: guard.Doubtful,
		release: fixture.ServiceAccount("no-such-account"),
	},
	"pod security level": {
		cause: "AdmissionDenied", outlook: guard.Hopeless,
		prepare: func(app *scenario.App) { app.EnforcePodSecurity("baseline") },
		release: fixture.HostPID(),
	},
	"image name invalid": {cause: "ImagePull", outlook: guard.Hopeless, release: simulateFault(kubelet.InvalidImageName)},
	"image tag missing":  {cause: "ImagePull", outlook: guard.Doubtful, release: simulateFault(kubelet.ImageNotFound)},
	"runs as root":       {cause: "ContainerConfig", outlook: guard.Hopeless, release: simulateFault(kubelet.RunsAsRoot)},
	"secret missing":     {cause: "ContainerConfig", outlook: guard.Doubtful, release: simulateFault(kubelet.SecretMissing)},
	"config map missing": {cause: "VolumeMount", outlook: guard.Doubtful, release: simulateFault(kubelet.ConfigMapMissing)},
	"out of memory":      {cause: "OOMKilled", outlook: guard.Doubtful, release: simulateFault(kubelet.OutOfMemory)},
	"crash loop with transient readiness": {
		cause: "CrashLoop", outlook: guard.Doubtful,
		release: fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, Backoff: time.Second, ReadyWhileRunning: true}),
	},
	"ready-within exceeded": {
		cause:   "NotReady",
		release: fixture.CombineOptions(simulateFault(kubelet.NotReady), fixture.Annotation("rollout-guard/ready-within", "5s")),
	},
	"progress deadline passed": {
		cause:   "ProgressDeadlineExceeded",
		release: fixture.CombineOptions(simulateFault(kubelet.NotReady), fixture.ProgressDeadline(10*time.Second)),
	},
}

func TestAborted(t *testing.T) {
	t.Parallel()
	for name, fault := range permanentFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t)
			if fault.prepare != nil {
				fault.prepare(app)
			}

			app.ApplyRelease(fault.release)

			verdict := app.AwaitMetricAbort()
			assert.Equal(t, fault.cause, verdict.Cause)
			if fault.outlook != "" {
				assert.Equal(t, fault.outlook, verdict.Outlook)
			}
			app.AwaitStableReady()
		})
	}
}
