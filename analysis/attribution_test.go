package analysis

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	pullRefused = "unexpected status from HEAD request: 401 Unauthorized"
	hostPID     = `violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`
	aboveRange  = "maximum cpu usage per Container is 500m, but limit is 1"
	deniesAll   = `admission webhook "freeze.example.com" denied the request: no changes on Fridays`
)

// addRepeatedCreateFailure gives a creation failure an attempt after the doubtful budget.
func (w *clusterBuilder) addRepeatedCreateFailure(message string) {
	w.setCreateFailure(message)
	w.addEvent("new", model.EventFailedCreate, "Error creating: "+message, 0, 82)
}

func (w *clusterBuilder) addSecretFailures() {
	w.addEvent(w.addPodWithoutSecret().UID, model.EventFailed, `Error: secret "db" not found`, 0, 66)
}

func TestTemplateDiffAttribution(t *testing.T) {
	checkTimelines(t, []timeline{
		{"the image that stable runs", func(w *snapshotBuilder) { w.setTemplates(envField, "hidden:2"); w.addPullFailure(pullRefused, 85) },
			diagnose.ImagePull, model.Hopeful, 600, "but stable runs the same image"},
		{"a mistyped tag", func(w *snapshotBuilder) { w.setNewTag(); w.addPullFailure(tagMissing, 85) },
			diagnose.ImagePull, model.Doubtful, 85, "(changed: image example.com/app:1 → example.com/app:2)"},
		{"the same image with another pull secret", func(w *snapshotBuilder) {
			w.setTemplates("imagePullSecrets[x].name", "x")
			w.addPullFailure(pullRefused, 85)
		},
			diagnose.ImagePull, model.Doubtful, 85, "imagePullSecrets"},
		{"no template to compare", func(w *snapshotBuilder) { w.addPullFailure(pullRefused, 85) }, diagnose.ImagePull, model.Doubtful, 85, "401 Unauthorized"},
		{"the Secret that stable uses", func(w *snapshotBuilder) { w.setNewTag(); w.addSecretFailures() }, diagnose.ContainerConfig, model.Hopeful, 600, "stable uses the same Secret"},
		{"a mistyped Secret", func(w *snapshotBuilder) { w.setTemplates().Stable[secretField] = "database"; w.addSecretFailures() },
			diagnose.ContainerConfig, model.Doubtful, 66, "database → db"},
		{"the ServiceAccount that stable uses", func(w *snapshotBuilder) { w.setNewTag(); w.addRepeatedCreateFailure(noAccount) }, diagnose.AdmissionDenied, model.Hopeful, 600, "the same ServiceAccount"},
		{"the scheduler that stable uses", func(w *snapshotBuilder) { w.setNewTag(); w.addPodOnFullNodes().Pending.Refusal = model.Condition{} }, scheduling.NoScheduler, model.Hopeful, 610, "stable"},
		{"a level that was tightened", func(w *snapshotBuilder) {
			w.setNewTag()
			w.PodSecurity = "baseline:latest"
			w.setCreateFailure(hostPID)
		},
			diagnose.AdmissionDenied, model.Hopeful, 600, "the same security settings"},
		{"a field that the level objects to", func(w *snapshotBuilder) {
			w.setTemplates("hostPID", "true")
			w.PodSecurity = "baseline:latest"
			w.setCreateFailure(hostPID)
		},
			diagnose.AdmissionDenied, model.Hopeless, 15, "hostPID true added"},
		{"a field that the level does not object to", func(w *snapshotBuilder) {
			w.setTemplates("securityContext.fsGroup", "7")
			w.PodSecurity = "baseline:latest"
			w.setCreateFailure(hostPID)
		}, diagnose.AdmissionDenied, model.Hopeful, 600, "but stable has the same security settings"},
		{"another resource than the LimitRange's", func(w *snapshotBuilder) {
			w.setTemplates("containers[app].resources.limits.memory", "1Gi")
			w.Unread.Insert(model.LimitRanges)
			w.addRepeatedCreateFailure(aboveRange)
		}, diagnose.AdmissionDenied, model.Hopeful, 600, "the same requests and limits"},
		{"a quota below its use", func(w *snapshotBuilder) {
			w.setTemplates(cpuField, "2")
			w.setQuota("2")
			w.addRepeatedCreateFailure(quotaUsedUp)
		}, diagnose.QuotaExceeded, model.Hopeful, 600, "has been lowered"},
		{"a quota that is used up", func(w *snapshotBuilder) { w.setNewTag(); w.setQuota("4"); w.addRepeatedCreateFailure(quotaUsedUp) }, diagnose.QuotaExceeded, model.Doubtful, 82, "quota team has too little"},
		{"a denial of a routine release", func(w *snapshotBuilder) { w.setNewTag(envField, "hidden:2"); w.addRepeatedCreateFailure(deniesAll) },
			diagnose.AdmissionDenied, model.Hopeful, 600, "differs only in image tags"},
		{"a denial that mentions the image", func(w *snapshotBuilder) {
			w.setNewTag()
			w.addRepeatedCreateFailure(deniesAll + ", nor unsigned images")
		},
			diagnose.AdmissionDenied, model.Doubtful, 82, "changed: image"},
		{"a denial with such words only in names", func(w *snapshotBuilder) {
			w.setNewTag(envField, "hidden:2")
			w.addRepeatedCreateFailure(`admission webhook "images.example" denied the request: resource Pod/env/web was blocked by tag-team-freeze and image-freeze`)
		}, diagnose.AdmissionDenied, model.Hopeful, 600, "differs only in image tags"},
		{"a denial of a release that changed more", func(w *snapshotBuilder) { w.setTemplates(cpuField, "2"); w.addRepeatedCreateFailure(deniesAll) }, diagnose.AdmissionDenied, model.Doubtful, 82, "no changes on Fridays"},
		{"a full pool", func(w *snapshotBuilder) { w.setNewTag(); w.addPodOnFullNodes() }, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"a raised request", func(w *snapshotBuilder) { w.setTemplates(cpuField, "64"); w.addOversizedPod() }, scheduling.InsufficientResources, model.Hopeless, 15, "CPU request 1 → 64"},
		{"the large nodes have gone", func(w *snapshotBuilder) { w.setNewTag(); w.addOversizedPod() }, scheduling.InsufficientResources, model.Doubtful, 60, "but stable"},
		{"a request that admission has raised", func(w *snapshotBuilder) { w.setNewTag(); w.setAdmittedField(cpuField, "64"); w.addOversizedPod() },
			scheduling.InsufficientResources, model.Hopeful, 600, "admission has put that into the pod"},
		{"a container that admission has added", func(w *snapshotBuilder) {
			w.setNewTag()
			w.setAdmittedField("containers[proxy].name", "proxy")
			w.addCrashingPod(w.newRevision, 4, 85).Containers[0].Name = "proxy"
		}, diagnose.CrashLoop, model.Hopeful, 600, "admission has put that into the pod"},
		{"a crash loop, whatever changed", func(w *snapshotBuilder) { w.setTemplates(envField, "hidden:2"); w.addCrashingPod(w.newRevision, 4, 85) }, diagnose.CrashLoop, model.Doubtful, 85, "env POOL changed"},
	})
}

func TestUnavailableStableIsNoEvidence(t *testing.T) {
	w := newSnapshotBuilder()
	w.setTemplates()
	w.addPullFailure(pullRefused, 85)
	w.stable.Available = 0
	assert.Equal(t, model.Doubtful, w.evaluate(10).Outlook)
}

func TestStartupBaseline(t *testing.T) {
	lateTag := func(w *snapshotBuilder) { w.setNewTag(); w.addPullFailure(tagMissing, 85) }
	checkTimelines(t, []timeline{
		{"its image came late too", func(w *snapshotBuilder) { lateTag(w); w.setStableDurations(0, 170, 2) }, diagnose.ImagePull, model.Doubtful, 600, "stable's pods took 2m50s to start"},
		{"it waited for a node too", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.setStableDurations(100, 1, 1) }, scheduling.InsufficientResources, model.Doubtful, 150, "took 1m40s to get a node"},
		{"it was slow in another phase", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.setStableDurations(0, 170, 170) }, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"it came up after a retry", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.stable.Created = at(longAgo - 200) }, scheduling.InsufficientResources, model.Doubtful, 300, "took 3m20s to get a node"},
		{"beyond the deadline", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.setStableDurations(601, 1, 1) }, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"it does not apply to a hopeless fault", func(w *snapshotBuilder) { w.addOversizedPod(); w.setStableDurations(100, 1, 1) }, scheduling.InsufficientResources, model.Hopeless, 15, "requests 64 CPUs"},
		{"a pod that came later", func(w *snapshotBuilder) {
			w.addPodOnFullNodes()
			w.stable.Pods[1].Created, w.stable.Pods[1].Bound = at(-5000), at(-4800)
		}, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
	})
}

func TestProgressAttribution(t *testing.T) {
	surging := func(w *snapshotBuilder) {
		w.Workload.Surges = true
		w.addPodOnFullNodes()
		w.addReadyPod(w.newRevision)
	}
	checkTimelines(t, []timeline{
		{"each pod that is placed restarts the clock", func(w *snapshotBuilder) { w.addPodOnFullNodes(); w.addReadyPod(w.newRevision).Bound = at(54) }, scheduling.InsufficientResources, model.Doubtful, 114, "too full"},
		{"an old pod leaves after minReadySeconds", func(w *snapshotBuilder) { surging(w); w.Workload.MinReady = at(90).Sub(at(0)) }, scheduling.InsufficientResources, model.Doubtful, 150, "too full"},
		{"no old pod leaves under traffic routing", func(w *snapshotBuilder) {
			surging(w)
			w.Workload.Surges, w.Workload.MinReady = false, at(90).Sub(at(0))
		}, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
		{"enough for the threshold", func(w *snapshotBuilder) { surging(w); w.Workload.ProgressThreshold = new(intstr.FromString("50%")) }, scheduling.InsufficientResources, model.Hopeful, 600, "replicaProgressThreshold"},
		{"too few for the threshold", func(w *snapshotBuilder) { surging(w); w.Workload.ProgressThreshold = new(intstr.FromInt32(2)) }, scheduling.InsufficientResources, model.Doubtful, 60, "too full"},
	})
}

func TestPendingDependencies(t *testing.T) {
	job := func(w *snapshotBuilder, image string, finished int) {
		w.addCrashingPod(w.newRevision, 4, 85)
		w.setNewTag().Jobs = []model.Job{{Name: "migrate", Images: []string{image}}}
		if finished != never {
			w.WorkloadDetails.Jobs[0].Finished = at(finished)
		}
	}
	source := func(w *snapshotBuilder, secret string) {
		w.addSecretFailures()
		w.WorkloadDetails = &model.WorkloadDetails{SecretSources: []model.SecretSource{{Kind: "ExternalSecret", Name: "vault", Secret: secret, Condition: "Ready=False: sealed"}}}
	}
	checkTimelines(t, []timeline{
		{"a sibling on its first run", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addUnreadyPod()
		},
			diagnose.CrashLoop, model.Hopeful, 600, "may be migrating"},
		{"a Job with the new image", func(w *snapshotBuilder) { job(w, "example.com/app:2", never) }, diagnose.CrashLoop, model.Hopeful, 600, "Job migrate is running"},
		{"a Job with another image", func(w *snapshotBuilder) { job(w, "example.com/app:1", never) }, diagnose.CrashLoop, model.Doubtful, 85, "exits with code 1"},
		{"a Job that ended before the last crash", func(w *snapshotBuilder) { job(w, "example.com/app:2", 70) }, diagnose.CrashLoop, model.Doubtful, 85, "exits with code 1"},
		{"a Job that ended after it", func(w *snapshotBuilder) { job(w, "example.com/app:2", 130) }, diagnose.CrashLoop, model.Doubtful, 285, "exits with code 1"},
		{"a Secret that an operator is to create", func(w *snapshotBuilder) { source(w, "db") }, diagnose.ContainerConfig, model.Hopeful, 600, "ExternalSecret vault is to provide it (Ready=False: sealed)"},
		{"another Secret", func(w *snapshotBuilder) { source(w, "cache") }, diagnose.ContainerConfig, model.Doubtful, 66, "not found"},
	})
}

// addDependencyFailures records count other workloads that a dependency has failed since the given second.
func (w *snapshotBuilder) addDependencyFailures(count int, about model.Dependency, since int) {
	var failures []model.DependencyFailure
	for i := range count {
		failures = append(failures, model.DependencyFailure{Dependency: about, Workload: model.Ref{Name: fmt.Sprint("other-", i)}, Since: at(since)})
	}
	w.DependencyFailures = attribution.GroupByDependency(failures)
}

var (
	registry = model.Dependency{Kind: model.Registry, Name: "example.com"}
	backend  = model.Dependency{Kind: model.Backend, Name: "shop"}
)

func TestSharedFailures(t *testing.T) {
	refused := func(w *snapshotBuilder, others, since int) {
		w.setNewTag()
		w.addPullFailure(pullRefused, 85)
		w.addDependencyFailures(others, registry, since)
	}
	checkTimelines(t, []timeline{
		{"three workloads and one registry", func(w *snapshotBuilder) { refused(w, 2, 0) }, diagnose.ImagePull, model.Hopeful, 600, "2 other workloads are refused by this registry too"},
		{"two are too few", func(w *snapshotBuilder) { refused(w, 1, 0) }, diagnose.ImagePull, model.Doubtful, 85, "401 Unauthorized"},
		{"others that have failed since yesterday", func(w *snapshotBuilder) { refused(w, 5, longAgo) }, diagnose.ImagePull, model.Doubtful, 85, "401 Unauthorized"},
		{"a release that changed the repository", func(w *snapshotBuilder) { refused(w, 5, 0); w.WorkloadDetails.Stable[imageField] = "example.com/old:1" }, diagnose.ImagePull, model.Doubtful, 85, "401 Unauthorized"},
		{"a missing tag is not a shared failure", func(w *snapshotBuilder) {
			w.setNewTag()
			w.addPullFailure(tagMissing, 85)
			w.addDependencyFailures(5, registry, 0)
		}, diagnose.ImagePull, model.Doubtful, 85, "not found"},
		{"stable has begun to crash too", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addCrashingPod(w.stable, 3, 80).Containers[0].Message = "back-off 40s restarting failed container"
		}, diagnose.CrashLoop, model.Hopeful, 600, "stable's pods have begun to crash too"},
		{"so have others", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addDependencyFailures(1, backend, 5)
		}, diagnose.CrashLoop, model.Hopeful, 600, "other workloads of the namespace"},
		{"others have crashed since yesterday", func(w *snapshotBuilder) {
			w.addCrashingPod(w.newRevision, 4, 85)
			w.addDependencyFailures(3, backend, longAgo)
		}, diagnose.CrashLoop, model.Doubtful, 85, "exits with code 1"},
	})

	w := newSnapshotBuilder()
	refused(w, 2, 0)
	assert.Equal(t, registry, w.evaluate(10).SharedFault)
	assert.Len(t, w.evaluate(10).DependencyFailures, 1)

	w.WorkloadDetails.Stable[imageField] = "example.com/old:1"
	assert.Empty(t, w.evaluate(10).DependencyFailures, "releases that each changed the dependency are no evidence for each other")
}

func TestVerdictListsUnreadInputs(t *testing.T) {
	w := newSnapshotBuilder()
	w.addCrashingPod(w.newRevision, 4, 85)
	assert.Equal(t, []string{"stable's template", "Jobs", "other workloads"}, w.evaluate(90).Unseen)
	w.setNewTag().Unread = model.DetailJobs
	assert.Equal(t, []string{"Jobs"}, w.evaluate(90).Unseen)
}

// evidenceSources each add evidence that an attribution rule reads.
var evidenceSources = []func(*snapshotBuilder){
	func(w *snapshotBuilder) { w.setTemplates() },
	func(w *snapshotBuilder) { w.setNewTag() },
	func(w *snapshotBuilder) { w.setTemplates(cpuField, "64", secretField, "other") },
	func(w *snapshotBuilder) { w.setStableDurations(90, 90, 90) },
	func(w *snapshotBuilder) { w.setNewTag(); w.addDependencyFailures(4, registry, 0) },
	func(w *snapshotBuilder) { w.addDependencyFailures(4, backend, 0) },
	func(w *snapshotBuilder) { w.setNewTag().Jobs = []model.Job{{Images: []string{"example.com/app:2"}}} },
	func(w *snapshotBuilder) { w.setTemplates().SecretSources = []model.SecretSource{{Secret: "db"}} },
	func(w *snapshotBuilder) { w.Workload.ProgressThreshold = new(intstr.FromInt32(1)) },
	func(w *snapshotBuilder) { w.Workload.Surges = true },
}

func TestAttributionOnlyLengthensTimeouts(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		without := findFirstStall(w)
		pick(random, evidenceSources)(w)
		if with := findFirstStall(w); with != never {
			require.NotEqual(t, never, without, seed)
			require.GreaterOrEqual(t, with, without, seed)
		}
	})
}
