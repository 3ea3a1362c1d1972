// Package compact reduces API objects to the small types that analysis reads.
// No result keeps a reference to the object that it was made from, other than
// to its strings, labels and tolerations.
package compact

import (
	"strconv"
	"strings"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// The controllers' annotations.
const (
	RolloutRevision    = "rollout.argoproj.io/revision"
	rolloutHistory     = "rollout.argoproj.io/revision-history"
	WorkloadGeneration = "rollout.argoproj.io/workload-generation"
	DeploymentRevision = "deployment.kubernetes.io/revision"
	ephemeralMetadata  = "rollout.argoproj.io/ephemeral-metadata"
	scaleDownDeadline  = rolloutsv1.DefaultReplicaSetScaleDownDeadlineAnnotationKey
)

// NoDeadline is for a kind that has none of its own.
var NoDeadline = new(int32(0))

// Workload compacts what all kinds of workload have.
func Workload(kind model.Kind, meta *metav1.ObjectMeta, replicas, deadline *int32) *model.Workload {
	return &model.Workload{
		Namespace: meta.Namespace, Kind: kind, Name: meta.Name,
		UID: meta.UID, ResourceVersion: meta.ResourceVersion, Generation: meta.Generation,
		Settings: Settings(meta.Annotations),
		Replicas: ptr.Deref(replicas, 1),
		Deadline: time.Duration(ptr.Deref(deadline, int32(model.DefaultDeadline/time.Second))) * time.Second,
	}
}

// AddCondition takes in the next of a workload's conditions.
func AddCondition(w *model.Workload, conditionType string, c model.Condition) {
	c.Index = w.ConditionCount
	w.ConditionCount++
	w.StatusChanged = model.Latest(w.StatusChanged, c.TransitionTime, c.UpdateTime)
	switch conditionType {
	case string(appsv1.DeploymentProgressing):
		w.Progress = c
	case model.ConditionType:
		w.Guard = c
	}
}

// Condition compacts a condition.
func Condition(status corev1.ConditionStatus, reason, message string, changed, updated metav1.Time) model.Condition {
	return model.Condition{
		Present: true, True: status == corev1.ConditionTrue, Reason: Intern(reason), Message: message,
		TransitionTime: changed.Time, UpdateTime: updated.Time,
	}
}

// Revision reads a controller's annotation. It is zero until that is set.
func Revision(annotation string) int64 {
	number, _ := strconv.ParseInt(annotation, 10, 64)
	return number
}

// Settings picks out the guard's own annotations; nil if there are none.
func Settings(annotations map[string]string) (settings model.Settings) {
	for key, value := range annotations {
		if strings.HasPrefix(key, model.SettingPrefix) && key != model.PauseMarkerAnnotation {
			if settings == nil {
				settings = model.Settings{}
			}
			settings[key] = value
		}
	}
	return settings
}

// lastWrite is when anything but an object's status last changed. It is zero
// without managed fields, which kubectl leaves out of what it prints.
func lastWrite(object metav1.Object) (at time.Time) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource != "status" && entry.Time != nil {
			at = model.Latest(at, entry.Time.Time)
		}
	}
	return at
}
