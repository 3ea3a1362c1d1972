package compact

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// ControllerRevision returns a group without pods, whose Hash is the value of their revision label.
func ControllerRevision(r *appsv1.ControllerRevision) *model.PodGroup {
	return &model.PodGroup{
		Name: r.Name, UID: r.UID, Created: r.CreationTimestamp.Time, Revision: r.Revision,
		Hash: cmp.Or(r.Labels[appsv1.ControllerRevisionHashLabelKey], r.Name),
	}
}

// asReplicaSet decodes r's data, a patch in the shape of a ReplicaSet. The template is empty if the data is invalid.
func asReplicaSet(r *appsv1.ControllerRevision) *appsv1.ReplicaSet {
	rs := &appsv1.ReplicaSet{}
	if json.Unmarshal(r.Data.Raw, rs, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return &appsv1.ReplicaSet{}
	}
	return rs
}
