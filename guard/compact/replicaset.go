package compact

import (
	"fmt"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// ReplicaSet compacts a ReplicaSet, given where its owner's controller keeps its hash and revision.
func ReplicaSet(rs *appsv1.ReplicaSet, hashLabel, revisionAnnotation string) *model.PodGroup {
	g := &model.PodGroup{
		Name: rs.Name, UID: rs.UID, Created: rs.CreationTimestamp.Time, Resized: lastWrite(rs),
		Hash:               rs.Labels[hashLabel],
		Revision:           Revision(rs.Annotations[revisionAnnotation]),
		Reused:             isReused(rs.Annotations),
		ScaleDownScheduled: rs.Annotations[scaleDownDeadline] != "",
		Desired:            ptr.Deref(rs.Spec.Replicas, 1), Existing: rs.Status.Replicas, Available: rs.Status.AvailableReplicas,
	}
	if revisionAnnotation == DeploymentRevision {
		g.ResourceVersion, g.Template, g.Marker = rs.ResourceVersion, HashTemplate(rs.Spec.Template), ParsePauseMarker(rs.Annotations)
	}
	if part, is := rs.Annotations[rolloutsv1.ExperimentTemplateNameAnnotationKey]; is {
		g.Role, g.Origin = model.Experiment, &model.Origin{Part: part, Label: fmt.Sprintf("pods of the experiment's template %s", part)}
	}
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == "FailedCreate" {
			g.Failure = new(Condition(c.Status, c.Reason, c.Message, c.LastTransitionTime, c.LastTransitionTime))
		}
	}
	return g
}

// isReused looks for an earlier number in the history. Every change to the
// Rollout's annotations adds the present one to it.
func isReused(annotations map[string]string) bool {
	first, _, _ := strings.Cut(annotations[rolloutHistory], ",")
	return first != "" && first != annotations[RolloutRevision]
}
