package attribution

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/model/modeltest"
)

const imagePath = "containers[app].image"

var registry = model.Dependency{Kind: model.Registry, Name: "example.com"}

// fixture is a new tag that the registry denies to the one new pod.
type fixture struct {
	*model.Update
	fault        model.Fault
	healthyPods  []*model.Pod
	wasScheduled bool
}

func newFixture() *fixture {
	f := &fixture{Update: modeltest.NewUpdate(30), fault: model.Fault{
		Cause: diagnose.ImagePull, Outlook: model.Doubtful, Phase: model.Starting, Description: "fail", Since: modeltest.At(0), Pod: &model.Pod{Node: "a"},
		Subject: model.Subject{Fields: model.CompileFields("image"), UnchangedText: "runs the same image", Dependency: registry},
	}}
	f.Details.Stable, f.Details.New = model.Template{imagePath: "example.com/app:1"}, model.Template{imagePath: "example.com/app:2"}
	return f
}

func (f *fixture) attribute() Fault {
	diagnoseGroup := func(g *model.PodGroup) diagnose.Diagnosis {
		if g != f.New {
			return diagnose.Diagnosis{}
		}
		return diagnose.Diagnosis{Pods: append(f.healthyPods, f.fault.Pod), Faults: []model.Fault{f.fault}}
	}
	return Attribute(Input{Update: f.Update, Config: config.Config{Policy: config.DefaultPolicy()}, Diagnose: diagnoseGroup, Release: change.NewRelease(&f.Details), WasScheduled: f.wasScheduled}).Faults[0]
}

func (f *fixture) addFailures(count int) {
	var failures []model.DependencyFailure
	for i := range count {
		failures = append(failures, model.DependencyFailure{Dependency: registry, Workload: model.Ref{Name: strconv.Itoa(i)}, Since: modeltest.At(0)})
	}
	f.DependencyFailures = GroupByDependency(failures)
}

func (f *fixture) holdUnscheduled() { f.Workload.Holding, f.fault.Phase = true, model.Scheduling }

func TestEachRuleGivesItsReason(t *testing.T) {
	ready := &model.Pod{Node: "a", Ready: true}
	for name, c := range map[string]struct {
		arrange func(*fixture)
		outlook model.Outlook
		what    string
	}{
		"no rule applies":  {func(*fixture) {}, model.Doubtful, "fail"},
		"template diff":    {func(f *fixture) { f.Details.New = f.Details.Stable }, model.Hopeful, "fail, but stable runs the same image"},
		"shared failure":   {func(f *fixture) { f.addFailures(2) }, model.Hopeful, "fail, but 2 other workloads are refused by this registry too"},
		"too few failures": {func(f *fixture) { f.addFailures(1) }, model.Doubtful, "fail"},
		"two rules": {func(f *fixture) { f.Details.New = f.Details.Stable; f.addFailures(20) },
			model.Hopeful, "fail, but stable runs the same image, and over 5 other workloads are refused by this registry too"},
		"progress": {func(f *fixture) {
			f.healthyPods, f.Workload.ProgressThreshold = []*model.Pod{ready}, new(intstr.FromInt32(1))
		},
			model.Hopeful, "fail, but the others are enough for replicaProgressThreshold"},
		"pending dependency": {func(f *fixture) {
			f.fault.Cause, f.Details.Jobs = diagnose.CrashLoop, []model.Job{{Name: "migrate", Images: []string{"example.com/app:2"}}}
		},
			model.Hopeful, "fail, but Job migrate is running with the same new image"},
		"failed read": {func(f *fixture) { f.Details.Failed = model.DetailAffectedWorkloads }, model.Hopeful, "fail, but the guard failed to read other workloads"},
		"baseline": {func(f *fixture) {
			f.Stable.Pods = []*model.Pod{{Ready: true, Created: f.Stable.Created, Bound: f.Stable.Created, Started: modeltest.At(-3500), ReadyChanged: modeltest.At(-3500)}}
		}, model.Doubtful, "fail, but stable's pods took 1m40s to start"},
		"minority":                    {func(f *fixture) { f.healthyPods = []*model.Pod{ready, ready} }, model.Hopeful, "fail, but most new pods show no fault"},
		"hold":                        {(*fixture).holdUnscheduled, model.Hopeful, "fail, but the update is at a pause or analysis step, and may have had its pods before"},
		"hold, and a hopeless change": {func(f *fixture) { f.holdUnscheduled(); f.fault.Outlook = model.Hopeless }, model.Hopeless, "fail"},
	} {
		f := newFixture()
		c.arrange(f)
		fault := f.attribute()
		assert.Equal(t, c.outlook, fault.Outlook, name)
		assert.Equal(t, c.what, fault.Description, name)
		assert.False(t, fault.NeverStalls, name)
	}
}

func TestScheduledRevisionNeverStallsAtAHold(t *testing.T) {
	for name, addEvidence := range map[string]func(*fixture){
		"a pod's status":    func(f *fixture) { f.New.Pods = []*model.Pod{{Node: "a"}} },
		"a Scheduled Event": func(f *fixture) { f.Details.ScheduledPods = []model.ScheduledPod{{Node: "a"}} },
		"the history":       func(f *fixture) { f.wasScheduled = true },
	} {
		f := newFixture()
		f.holdUnscheduled()
		addEvidence(f)
		assert.True(t, f.attribute().NeverStalls, name)
	}
}

func TestOnlyAnUnchangedDependencyIsRecordedAsFailing(t *testing.T) {
	f := newFixture()
	assert.Equal(t, &model.DependencyFailure{Dependency: registry, Workload: f.Workload.Ref, Since: modeltest.At(0)}, f.attribute().Failure)

	f.Details.Stable[imagePath] = "other.example/app:1"
	assert.Nil(t, f.attribute().Failure)
}
