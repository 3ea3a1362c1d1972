// Package reports stores the evidence on stalls in StallReport objects that
// outlive the pods, the revision and the guard.
package reports

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const (
	maxPerWorkload   = 10
	maxFindings      = 5
	maxChanges       = 30
	maxSnapshotBytes = 48 << 10
)

// newReport leaves the name, attempt, output and snapshot unset.
func newReport(v analysis.Verdict, w *model.Workload) *report.StallReport {
	kind, _ := apis.KindOf(apis.ResourceOf(w.Kind)) // an evaluated workload has a registered kind
	r := &report.StallReport{
		Namespace: w.Namespace, Labels: map[string]string{report.WorkloadLabel: string(w.UID)},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: w.Name, UID: w.UID}},
		Spec: report.Stall{
			Workload: report.Workload{Kind: kind.Kind, Name: w.Name}, Revision: v.Revision, Hash: v.Hash,
			Cause: string(v.Cause), Outlook: string(v.Outlook), Message: v.Message,
			Since: metav1.NewTime(v.Since), StalledAt: metav1.NewTime(v.StallsAt.Truncate(time.Second)),
		},
	}
	if w.Deadline > 0 {
		r.Spec.DeadlineAt = new(metav1.NewTime(v.Since.Add(w.Deadline)))
	}
	for _, tracked := range v.Findings[:min(len(v.Findings), maxFindings)] {
		r.Spec.Findings = append(r.Spec.Findings, report.Finding{
			Cause: string(tracked.Cause), Outlook: string(tracked.Outlook), Pods: tracked.Pods, Evidence: tracked.Evidence, Remedy: message.RemovePodSentences(tracked.Remedy),
		})
	}
	for _, c := range v.Changes[:min(len(v.Changes), maxChanges)] {
		r.Spec.Changes = append(r.Spec.Changes, safetext.SanitizeExcerpt(c.InContext()))
	}
	return r
}

// assignName derives the same name on every replica, so that no report is created twice.
func assignName(r *report.StallReport, attempt int32) {
	const maxPrefixLength = 200
	spec := &r.Spec
	prefix := strings.TrimRight(spec.Workload.Name[:min(len(spec.Workload.Name), maxPrefixLength)], ".-")
	spec.Attempt = attempt
	r.Name = fmt.Sprintf("%s-%d-%08x", prefix, spec.Revision, crc32.ChecksumIEEE(fmt.Append(nil, r.Labels[report.WorkloadLabel], spec.Hash, attempt)))
}

// WorkloadRef returns the workload of r.
func WorkloadRef(r *report.StallReport) model.Ref {
	return model.Ref{Namespace: r.Namespace, Kind: model.Kind(r.Spec.Workload.Kind), Name: r.Spec.Workload.Name}
}

// WorkloadSelector returns the label selector for the reports of the workload with uid.
func WorkloadSelector(uid types.UID) string { return report.WorkloadLabel + "=" + string(uid) }

// List reads reports without their snapshots, newest first. namespace and labels may be empty.
func List(ctx context.Context, client *kube.Client, namespace, labels string) (all []*report.StallReport, _ error) {
	_, err := client.ForEach(ctx, kube.ListQuery{Resource: model.Reports, Namespace: namespace, Labels: labels}, func(object runtime.Object) {
		r := *object.(*report.StallReport)
		r.ManagedFields, r.Spec.Snapshot = nil, nil
		all = append(all, &r)
	})
	sortNewestFirst(all)
	return all, err
}

func sortNewestFirst(all []*report.StallReport) {
	slices.SortFunc(all, func(a, b *report.StallReport) int {
		return cmp.Or(b.Spec.StalledAt.Compare(a.Spec.StalledAt.Time), cmp.Compare(b.Spec.Revision, a.Spec.Revision),
			cmp.Compare(b.Spec.Attempt, a.Spec.Attempt), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// ReadSavedOutput returns the output of the newest report on v's revision; nil if there is none, or it cannot be read.
func ReadSavedOutput(ctx context.Context, client *kube.Client, v analysis.Verdict, uid types.UID) *report.Output {
	all, _ := List(ctx, client, v.Namespace, WorkloadSelector(uid))
	if i := slices.IndexFunc(all, func(r *report.StallReport) bool { return r.Spec.Hash == v.Hash }); i >= 0 {
		return all[i].Spec.Output
	}
	return nil
}

// ExplainError adds a remedy to an error from List.
func ExplainError(client *kube.Client, err error) error {
	if kube.IsNotServed(err) {
		return fmt.Errorf("this cluster has no StallReport CRD; install or upgrade the guard's chart or kustomization: %w", err)
	}
	return client.AddRemedy(err, model.Reports)
}
