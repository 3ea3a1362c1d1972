package detection

import (
	"net/http"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

// persistentCases never resolve, so each is expected to be aborted.
var persistentCases = []faultCase{
	{name: "Larger than every node", class: hopeless, inject: injectOptions(fixture.OversizedCPU())},
	{name: "Selector matches no node", class: hopeless, inject: injectOptions(withNodeSelector("disk", "sdd"))},
	{name: "Toleration forgotten", class: hopeless, inject: func(r *release) {
		r.AddNode(fixture.NodeLabel("tier", "gpu"), fixture.NodeTaint("dedicated", "gpu"))
		r.startUpdate(withNodeSelector("tier", "gpu"))
	}},
	{name: "No node group fits", class: hopeless, inject: func(r *release) {
		r.startUpdate(fixture.OversizedCPU())
		r.postEventAfterScan(fixture.ScaleUpRefused)
	}},
	{name: "Larger than the quota", class: hopeless, inject: func(r *release) {
		r.SetQuota("2")
		r.startUpdate(fixture.CPU("4"))
	}},
	{name: "Outside the LimitRange", class: hopeless, inject: injectLimitRangeViolation},
	{name: "Denied by Pod Security", class: hopeless, inject: func(r *release) {
		r.EnforcePodSecurity("baseline")
		r.startUpdate(fixture.HostPort(8080))
	}},
	{name: "Invalid image name", class: hopeless, inject: injectKubeletFault(kubelet.InvalidImageName)},
	{name: "Root image under runAsNonRoot", class: hopeless, inject: injectKubeletFault(kubelet.RunsAsRoot)},

	{name: "Nodes full", class: doubtful, inject: func(r *release) { r.startUpdateOnFullNode() }},
	{name: "Autoscaler at its limit", class: doubtful, inject: func(r *release) {
		r.startUpdateOnFullNode()
		r.postEventAfterScan(fixture.ScaleUpAtLimit)
	}},
	{name: "Anti-affinity to its own stable pods", class: doubtful, inject: injectOptions(fixture.PodAntiAffinity())},
	{name: "Claim missing", class: doubtful, inject: injectOptions(fixture.VolumeClaim("data"))},
	{name: "Scheduler name mistyped", class: doubtful, inject: injectOptions(fixture.Scheduler("default-schedular"))},
	{name: "Quota used up", class: doubtful, inject: func(r *release) { r.startUpdateOverQuota() }},
	{name: "ServiceAccount missing", class: doubtful, inject: injectOptions(fixture.ServiceAccount("api"))},
	{name: "Image tag missing", class: doubtful, inject: injectKubeletFault(kubelet.ImageNotFound)},
	{name: "Secret missing", class: doubtful, inject: injectKubeletFault(kubelet.SecretMissing)},
	{name: "ConfigMap volume missing", class: doubtful, inject: injectKubeletFault(kubelet.ConfigMapMissing)},
	{name: "Out of memory", class: doubtful, inject: injectKubeletFault(kubelet.OutOfMemory)},
	{name: "Crash loop", class: doubtful, inject: injectKubeletFault(kubelet.Crash)},
	{name: "Crash loop, no readiness probe", class: doubtful, inject: injectOptions(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Crash, ReadyWhileRunning: true}))},
	{name: "Probe gets 404", class: doubtful, inject: injectOptions(fixture.KubeletFault(kubelet.Fault{Kind: kubelet.NotReady, ProbeStatusCode: http.StatusNotFound}))},

	{name: "Registry stays down", class: hopeful, inject: injectKubeletFault(kubelet.RegistryDown)},
	{name: "Never ready", class: hopeful, inject: injectKubeletFault(kubelet.NotReady)},
}

func injectLimitRangeViolation(r *release) {
	r.Apply(fixture.CPULimitRange("2"))
	r.startUpdate(fixture.CPULimit("4"))
}
