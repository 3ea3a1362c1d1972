package preflight_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// testCase describes a surging Rollout of two pods, on one node of 8 CPUs.
type testCase struct {
	// cpu is each pod's request, old and new; pod and spec are YAML.
	cpu, pod, spec string
	node           string
	// unchanged makes the manifest equal to the live Rollout.
	unchanged bool
	input     []runtime.Object
	adjust    func(*preflight.Facts)
}

func (s testCase) buildRollout(image string) *rolloutsv1.Rollout {
	r := fittest.Parse(&rolloutsv1.Rollout{}, `{metadata: {name: web}, spec: {replicas: 2}, status: {updatedReplicas: 2, availableReplicas: 2}}`)
	fittest.Parse(&r.Spec, "{"+cmp.Or(s.spec, "strategy: {canary: {maxUnavailable: 0}}")+"}")
	pod := fittest.NewPod("web", cmp.Or(s.cpu, "1"), s.pod)
	pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{}
	pod.Spec.Containers[0].Image += image
	r.Spec.Template.Labels, r.Spec.Template.Spec = pod.Labels, pod.Spec
	return r
}

// formatProblems returns the form "error Cause, warning Name".
func (s testCase) formatProblems(workload runtime.Object) string {
	in := preflight.NewInput(append(s.input, workload), fittest.Namespace, kinds.ReleaseOf)
	r, live := in.Releases[0], kinds.ReleaseOf(s.buildRollout(":1"))
	node := fittest.NewNode("a", "", s.node)
	facts := &preflight.Facts{
		Now: time.Unix(1e9, 0), Live: live, State: fittest.NewState(node), Admitted: true,
		Pod:     r.NewPod(),
		Cluster: model.NewCluster([]*model.Node{{Node: fit.NewNode(node)}}, nil, nil),
	}
	for i := range 2 {
		old := fit.NewPodFromTemplate(live.Template, r.Namespace, fmt.Sprint("web-", i))
		old.Spec.NodeName, old.Status.Conditions = "a", []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		facts.OldPods = append(facts.OldPods, old)
		facts.State.Add(old)
	}
	if s.adjust != nil {
		s.adjust(facts)
	}
	var all []string
	for _, p := range preflight.EvaluateRelease(r, in, facts, config.DefaultPolicy()).Problems {
		all = append(all, string(p.Severity)+" "+p.Reason)
	}
	return strings.Join(all, ", ")
}

func (s testCase) evaluate() string {
	if s.unchanged {
		return s.formatProblems(s.buildRollout(":1"))
	}
	return s.formatProblems(s.buildRollout(":2"))
}

func TestOnlyCertainCapacityShortageIsError(t *testing.T) {
	const certain, uncertain = "error InsufficientResources", "warning InsufficientResources"
	const tainted = `taints: [{key: gpu, effect: NoSchedule}]`
	karpenter := func(f *preflight.Facts) {
		f.Cluster = model.NewCluster(f.Cluster.Nodes, []*model.NodePool{{}}, nil)
	}
	for name, c := range map[string]struct {
		testCase
		expected string
	}{
		"fits":                     {testCase{}, ""},
		"too large":                {testCase{cpu: "9"}, certain},
		"an autoscaler":            {testCase{cpu: "9", adjust: karpenter}, uncertain},
		"autoscaler status unread": {testCase{cpu: "9", adjust: func(f *preflight.Facts) { f.Unread = sets.New(model.ConfigMaps) }}, uncertain},
		"another scheduler":        {testCase{cpu: "9", pod: "schedulerName: fargate-scheduler"}, uncertain},
		"no replicas":              {testCase{cpu: "9", spec: "replicas: 0, strategy: {canary: {}}"}, uncertain},
		"already running":          {testCase{cpu: "9", unchanged: true}, uncertain},
		"no surge capacity":        {testCase{cpu: "3"}, certain},
		"surge, autoscaler":        {testCase{cpu: "3", adjust: karpenter}, uncertain},
		"surge, not an update":     {testCase{cpu: "3", unchanged: true}, uncertain},
		"surge, by preemption":     {testCase{cpu: "3", adjust: func(f *preflight.Facts) { f.Pod.Spec.Priority = new(int32(1)) }}, uncertain},
		"surge, old pod unready":   {testCase{cpu: "3", adjust: func(f *preflight.Facts) { f.OldPods[0].Status.Conditions = nil }}, uncertain},
		"old pods stop first":      {testCase{cpu: "3", spec: "strategy: {canary: {maxUnavailable: 1}}"}, "warning MaxUnavailable"},
		"blue-green doubles":       {testCase{cpu: "2500m", spec: "strategy: {blueGreen: {}}"}, certain},
		"other workloads' pods":    {testCase{adjust: func(f *preflight.Facts) { f.State.Add(fittest.NewPod("db", "6", "nodeName: a")) }}, uncertain},
		"cordoned":                 {testCase{node: "unschedulable: true"}, "warning NodeUnavailable"},
		"tainted":                  {testCase{node: tainted}, "error UntoleratedTaint"},
		"tainted, no dry run":      {testCase{node: tainted, adjust: func(f *preflight.Facts) { f.Admitted = false }}, "warning UntoleratedTaint"},
		"one pod per node":         {testCase{pod: fittest.FormatAffinity("podAntiAffinity", "web", "kubernetes.io/hostname")}, "error PodAntiAffinity"},
		"affinity to absent pods":  {testCase{pod: fittest.FormatAffinity("podAffinity", "db", "kubernetes.io/hostname")}, "warning PodAffinity"},
	} {
		assert.Equal(t, c.expected, c.evaluate(), name)
	}
}

func TestAdmission(t *testing.T) {
	quota := func(hard, used string) func(*preflight.Facts) {
		return func(f *preflight.Facts) {
			f.Quotas = append(f.Quotas, fittest.Parse(&corev1.ResourceQuota{}, fmt.Sprintf(`{spec: {hard: {cpu: %s}}, status: {used: {cpu: %s}}}`, hard, used)))
		}
	}
	refusal := func(message string) func(*preflight.Facts) {
		return func(f *preflight.Facts) { f.DryRunError = message }
	}
	noAccount := func(f *preflight.Facts) {
		f.MissingDependencies = preflight.ListDependencies(f.Pod)
		f.State.Absent.Insert(f.MissingDependencies...)
	}
	const limited = "maximum cpu usage per Container is 1"
	for name, c := range map[string]struct {
		testCase
		expected string
	}{
		"quota suffices":       {testCase{adjust: quota("3", "2")}, ""},
		"no quota to surge":    {testCase{adjust: quota("2", "2")}, "error QuotaExceeded"},
		"others use the quota": {testCase{adjust: quota("5", "5")}, "warning QuotaExceeded"},
		"quota in the input":   {testCase{input: []runtime.Object{fittest.Parse(&corev1.ResourceQuota{}, `spec: {hard: {pods: 1}}`)}}, "error QuotaExceeded"},
		"policy":               {testCase{adjust: refusal(`admission webhook "x" denied the request: no`)}, "error AdmissionDenied"},
		"webhook down":         {testCase{adjust: refusal(`failed calling webhook "x"`)}, "warning AdmissionDenied"},
		"limit range":          {testCase{adjust: refusal(limited)}, "error AdmissionDenied"},
		"limit range changes":  {testCase{adjust: refusal(limited), input: []runtime.Object{&corev1.LimitRange{}}}, "warning AdmissionDenied"},
		"no account":           {testCase{pod: "serviceAccountName: web", adjust: noAccount}, "error AdmissionDenied"},
		"account in the input": {testCase{pod: "serviceAccountName: web", adjust: noAccount, input: []runtime.Object{fittest.Parse(&corev1.ServiceAccount{}, `metadata: {name: web}`)}}, ""},
		"image by digest":      {testCase{pod: `initContainers: [{image: "app@sha256:` + strings.Repeat("a", 64) + `"}]`}, ""},
		"image in capitals":    {testCase{pod: `initContainers: [{image: App}]`}, "error ImagePull"},
		"root and not root":    {testCase{pod: "securityContext: {runAsNonRoot: true, runAsUser: 0}"}, "error ContainerConfig"},
	} {
		assert.Equal(t, c.expected, c.evaluate(), name)
	}
}

func TestWarnings(t *testing.T) {
	const bare = `templates: [{templateName: rollout-guard}]`
	const withArgs = bare + `, args: [{name: guard-namespace}, {name: guard-rollout}, {name: guard-hash}]`
	for strategy, expected := range map[string]string{
		`canary: {analysis: {` + withArgs + `}}`:                     "",
		`canary: {analysis: {` + bare + `}}`:                         "warning MissingArgs",
		`canary: {analysis: {startingStep: 1, ` + withArgs + `}}`:    "warning TemplateTooLate",
		`canary: {steps: [{analysis: {` + withArgs + `}}]}`:          "warning TemplateTooLate",
		`blueGreen: {prePromotionAnalysis: {` + withArgs + `}}`:      "warning TemplateTooLate",
		`canary: {steps: [{analysis: {templates: [{}]}}]}`:           "",
		`canary: {maxSurge: 0}`:                                      "warning MaxUnavailable",
		`canary: {maxUnavailable: 1, trafficRouting: {istio: null}}`: "",
	} {
		assert.Equal(t, expected, testCase{spec: "strategy: {" + strategy + "}"}.evaluate(), strategy)
	}
	deployment := fittest.Parse(&appsv1.Deployment{}, `{metadata: {annotations: {rollout-guard/mode: stop}},
  spec: {strategy: {type: Recreate}, template: {spec: {containers: [{image: app}]}}}}`)
	assert.Equal(t, "warning Recreate, warning NoReadinessProbe, warning Annotation", testCase{}.formatProblems(deployment))
}

func TestTemplateComparisonIgnoresDefaults(t *testing.T) {
	template := func(container string) *corev1.PodTemplateSpec {
		return fittest.Parse(&corev1.PodTemplateSpec{}, `spec: {containers: [{name: main, `+container+`}]}`)
	}
	live := template(`image: a, imagePullPolicy: Always, readinessProbe: {timeoutSeconds: 1, httpGet: {port: 80, scheme: HTTP}}, resources: {requests: {cpu: 500m}}`)

	assert.False(t, preflight.HasTemplateChanged(template(`image: a, readinessProbe: {httpGet: {port: 80}}, resources: {requests: {cpu: "0.5"}}`), live))
	assert.True(t, preflight.HasTemplateChanged(template(`image: b`), live))
}
