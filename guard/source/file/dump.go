package file

import (
	"cmp"
	"fmt"
	"io"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/attribution"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

// Dump is the state of a cluster, as saved in files.
type Dump struct {
	// Time is SnapshotInfo.TakenAt or, without one, the newest timestamp in the files.
	Time time.Time
	// Policy decides which details Snapshots attaches. Load sets the default.
	Policy config.Policy

	inventory *inventory.Inventory
	collector compact.Collector
	info      *apis.SnapshotInfo
	reports   []*report.StallReport
	// Files cannot state that a kind has no objects. Where that would make a verdict stricter, the kind counts as unread.
	unreadDetails   model.DetailSet
	unreadResources sets.Set[model.Resource]
}

// Load reads paths into a Dump. visit, if not nil, is called with every object.
func Load(paths []string, stdin io.Reader, guardNamespace string, visit func(runtime.Object)) (*Dump, error) {
	d := &Dump{
		Policy: config.DefaultPolicy(), inventory: inventory.New(guardNamespace),
		unreadDetails:   model.DetailJobs | model.DetailSecretSources | model.DetailAffectedWorkloads,
		unreadResources: sets.New(model.Nodes, model.Pods, model.Quotas, model.LimitRanges),
	}
	add := func(object runtime.Object) {
		if event, is := object.(*eventsv1.Event); is {
			object = toCoreEvent(event)
		}
		if d.add(object); visit != nil {
			visit(object)
		}
	}
	switch err := Read(paths, stdin, add); {
	case err != nil:
		return nil, err
	case len(d.inventory.Workloads()) > 0: // the workloads are newer than any report's snapshot
	case len(d.reports) > 1:
		return nil, fmt.Errorf("the input has %d StallReports; give one at a time", len(d.reports))
	case len(d.reports) == 1:
		if err := snapshot.ReadExcerpt(d.reports[0], func(excerpt io.Reader) error { return readStream(excerpt, add) }); err != nil {
			return nil, err
		}
	}
	if d.info != nil {
		d.Time, d.unreadResources = d.info.TakenAt.Time, snapshot.ListUnread(d.info)
		d.inventory.SetGuardNamespace(d.info.GuardNamespace)
	}
	for resource := range d.unreadResources {
		d.inventory.SetUnread(resource, true)
	}
	return d, nil
}

func (d *Dump) add(object runtime.Object) {
	switch o := object.(type) {
	case *report.StallReport:
		d.reports = append(d.reports, o)
	case *apis.SnapshotInfo:
		d.info = o
	case *batchv1.Job:
		d.unreadDetails &^= model.DetailJobs
	case *apis.SecretSource:
		d.unreadDetails &^= model.DetailSecretSources
	case *corev1.Node:
		d.unreadResources.Delete(model.Nodes)
	case *corev1.Pod:
		d.unreadResources.Delete(model.Pods)
	case *corev1.ResourceQuota:
		d.unreadResources.Delete(model.Quotas)
	case *corev1.LimitRange:
		d.unreadResources.Delete(model.LimitRanges)
	}
	d.inventory.Add(object)
	d.collector.Add(object)
	for _, timestamp := range listTimestamps(object) {
		d.Time = model.Latest(d.Time, timestamp.Time)
	}
}

// IncludePods adds each pod that matches as a workload, regardless of its owner.
func (d *Dump) IncludePods(matches func(*corev1.Pod) bool) {
	for pod := range d.collector.Pods() {
		if matches(pod) {
			d.inventory.AddWorkload(pod)
		}
	}
}

// Snapshots returns one snapshot per workload, as of Time.
func (d *Dump) Snapshots() []*model.Snapshot {
	snapshots := d.inventory.Snapshots()
	if len(snapshots) > 1 {
		d.unreadDetails &^= model.DetailAffectedWorkloads
	}
	info := cmp.Or(d.info, &apis.SnapshotInfo{})
	var failures []model.DependencyFailure
	for _, s := range snapshots {
		if snapshot.RestoreDefaults(s, info); analysis.EvaluateOnce(s, d.Policy, d.Time).RequiredDetails != 0 {
			s.WorkloadDetails = d.collector.BuildDetails(s)
			s.WorkloadDetails.Unread = d.unreadDetails
		}
		failures = append(failures, analysis.EvaluateOnce(s, d.Policy, d.Time).DependencyFailures...)
	}
	// A stored snapshot describes one workload, but may also hold a Job of that workload.
	if primary := model.Filter(snapshots, func(s *model.Snapshot) bool { return len(snapshots) == 1 || !s.Workload.Incidental }); info.WorkloadDetails != nil && len(primary) == 1 {
		snapshot.RestoreDetails(primary[0], info)
		failures = info.DependencyFailures
	}
	byDependency := attribution.GroupByDependency(failures)
	for _, s := range snapshots {
		s.DependencyFailures = byDependency
	}
	return snapshots
}

func toCoreEvent(e *eventsv1.Event) *corev1.Event {
	event := &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Reason: e.Reason, Message: e.Note,
		Source: e.DeprecatedSource, ReportingController: e.ReportingController,
		EventTime: e.EventTime, FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
	}
	if e.Series != nil {
		event.Series = &corev1.EventSeries{LastObservedTime: e.Series.LastObservedTime}
	}
	return event
}
