package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// evaluateManifests returns one line per workload, for empty nodes of 8 CPUs and an optional CPU quota.
func evaluateManifests(t testing.TB, nodes int, quota string, manifests ...string) (lines []string, in *preflight.Input) {
	t.Helper()
	var objects []runtime.Object
	require.NoError(t, file.Read([]string{file.Stdin}, strings.NewReader("---\n"+strings.Join(manifests, "\n---\n")), func(o runtime.Object) { objects = append(objects, o) }))
	in = preflight.NewInput(objects, fittest.Namespace, kinds.ReleaseOf)
	state, known := fittest.NewState(), []*model.Node{}
	for i := range nodes {
		node := fit.NewNode(fittest.NewNode(fmt.Sprint("n", i), "", ""))
		state.Nodes, known = append(state.Nodes, node), append(known, &model.Node{Node: node})
	}
	in.AddStorage(state)
	state.Absent.Insert(fit.Ref{Kind: fit.KindClass, Name: "typo"})
	for _, r := range in.Releases {
		facts := &preflight.Facts{State: state, Admitted: true, AllVolumes: true, Pod: r.NewPod(), Cluster: model.NewCluster(known, nil, nil)}
		if quota != "" {
			facts.Quotas = append(facts.Quotas, fittest.Parse(&corev1.ResourceQuota{}, "spec: {hard: {requests.cpu: "+quota+"}}"))
		}
		fields := []string{r.Name}
		for _, p := range preflight.EvaluateRelease(r, in, facts, config.DefaultPolicy()).Problems {
			if p.Reason != "MaxUnavailable" {
				fields = append(fields, string(p.Severity), p.Reason)
			}
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return lines, in
}

func formatTemplate(cpu string) string {
	return "{spec: {containers: [{name: a, image: a, readinessProbe: {}, resources: {requests: {cpu: " + cpu + "}}}]}}"
}

func formatWorkload(kind, name, cpu, spec string) string {
	version := map[bool]string{false: "apps/v1", true: "batch/v1"}[kind == "Job"]
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {template: %s, %s}}", version, kind, name, formatTemplate(cpu), spec)
}

func TestEvaluateEveryKind(t *testing.T) {
	lines, in := evaluateManifests(t, 2, "",
		formatWorkload("StatefulSet", "db", "64", ""), formatWorkload("DaemonSet", "agent", "64", ""), formatWorkload("Job", "migrate", "64", ""),
		"{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {jobTemplate: {spec: {template: "+formatTemplate("64")+"}}}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: test}, "+formatTemplate("64")[1:],
		formatWorkload("StatefulSet", "disk", "1", "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: typo}}]"),
		formatWorkload("Job", "wide", "1", "parallelism: 99"),
		"{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: hello}, spec: {template: "+formatTemplate("1")+"}}",
		"{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}}")
	const tooLarge = " error InsufficientResources"
	assert.Equal(t, []string{"db" + tooLarge, "agent" + tooLarge, "migrate" + tooLarge, "report" + tooLarge, "test" + tooLarge, "disk error VolumeUnbound", "wide"}, lines)
	assert.Equal(t, []string{"service " + fittest.Namespace + "/hello"}, in.Skipped)
}

func TestEvaluateCombinesReleases(t *testing.T) {
	five, job := formatWorkload("Deployment", "a", "5", "replicas: 2"), formatWorkload("Job", "job", "5", "")
	for name, c := range map[string]struct {
		nodes     int
		quota     string
		manifests []string
		last      string
	}{
		"capacity for both":             {3, "", []string{five, formatWorkload("StatefulSet", "b", "5", "")}, "b"},
		"too many large pods":           {2, "", []string{five, formatWorkload("StatefulSet", "b", "5", "")}, "b error InsufficientResources"},
		"total exceeds capacity":        {2, "", []string{five, formatWorkload("StatefulSet", "b", "1", "replicas: 7")}, "b error InsufficientResources"},
		"a DaemonSet takes every node":  {3, "", []string{formatWorkload("DaemonSet", "a", "4", ""), formatWorkload("StatefulSet", "b", "5", "")}, "b warning InsufficientResources"},
		"a Job releases capacity":       {2, "", []string{job, five}, "a warning InsufficientResources"},
		"one quota":                     {9, "12", []string{five, formatWorkload("StatefulSet", "b", "5", "")}, "b error QuotaExceeded"},
		"a Job releases quota":          {9, "12", []string{job, five}, "a warning QuotaExceeded"},
		"a failed release uses nothing": {2, "", []string{formatWorkload("StatefulSet", "b", "5", "replicas: 9"), five}, "a"},
	} {
		lines, _ := evaluateManifests(t, c.nodes, c.quota, c.manifests...)
		assert.Equal(t, c.last, lines[1], name)
	}
}

func TestGangMinimumAboveSurgeWarns(t *testing.T) {
	formatGangDeployment := func(spec string) string {
		return strings.Replace(formatWorkload("Deployment", "a", "1", "replicas: 4, "+spec), "template: {", "template: {metadata: {labels: {scheduling.x-k8s.io/pod-group: g}}, ", 1)
	}
	const group = "{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 4}}"
	lines, _ := evaluateManifests(t, 2, "", group, formatGangDeployment(""))
	assert.Equal(t, []string{"a warning GangMinimum"}, lines)
	lines, _ = evaluateManifests(t, 2, "", group, formatGangDeployment("strategy: {rollingUpdate: {maxSurge: 100%}}"))
	assert.Equal(t, []string{"a"}, lines)
}

func TestRemovedFieldIsChange(t *testing.T) {
	spec := func(fields string) *corev1.PodTemplateSpec {
		return fittest.Parse(&corev1.PodTemplateSpec{}, "spec: {"+fields+"}")
	}
	const bare = "containers: [{name: a}]"
	for _, removed := range []string{bare + ", tolerations: [{key: a}]", bare + ", nodeSelector: {a: b}", bare + ", schedulerName: own", "containers: [{name: a, env: [{name: A}]}]", "containers: [{name: a}, {name: b}]"} {
		assert.True(t, preflight.HasTemplateChanged(spec(bare), spec(removed)), removed)
	}
	assert.False(t, preflight.HasTemplateChanged(spec(bare), spec("schedulerName: default-scheduler, securityContext: {}, dnsPolicy: ClusterFirst, containers: [{name: a, imagePullPolicy: Always}]")))
}

func BenchmarkLargeChart(b *testing.B) {
	for _, count := range []int{20, 200} {
		var manifests []string
		for i := range count {
			manifests = append(manifests, formatWorkload("Deployment", fmt.Sprint("w", i), fmt.Sprint(1+i%7), "replicas: 5"))
		}
		b.Run(fmt.Sprint(count, " workloads on 1000 nodes"), func(b *testing.B) {
			for b.Loop() {
				evaluateManifests(b, 1000, "9999", manifests...)
			}
		})
	}
}
