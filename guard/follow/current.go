package follow

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

// mismatchTimeout is how long a status is ignored while its ReplicaSet's template differs from the applied one.
// A webhook that mutates ReplicaSets makes the difference permanent.
const mismatchTimeout = time.Minute

// specVersion identifies one applied spec, including the object that its workloadRef names.
type specVersion struct {
	uid, sourceUID               types.UID
	generation, sourceGeneration int64
	hash                         string
}

// trackVersion discards the unconfirmed phase and the mismatch timer if the spec has changed. source may be nil.
func (f *Follower) trackVersion(source metav1.Object) {
	w := f.snapshot.Workload
	version := specVersion{uid: w.UID, generation: w.Generation, hash: w.Hash}
	if source != nil {
		version.sourceUID, version.sourceGeneration = source.GetUID(), source.GetGeneration()
	}
	if version != f.version {
		f.version, f.last.Phase, f.mismatchSince = version, "", time.Time{}
	}
}

// readTemplateSource resolves the workloadRef of release. It returns nil if there is none, or its object does not exist.
func (f *Follower) readTemplateSource(ctx context.Context, release *preflight.Release) (metav1.Object, error) {
	object, err := release.ResolveWorkloadRef(func(ref fit.Ref) (runtime.Object, error) {
		object, err := f.Reader.Client.Get(ctx, apis.ResourceOf(ref.Kind), ref.Namespace, ref.Name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return object, f.Reader.Client.AddRemedy(err, apis.ResourceOf(ref.Kind))
	})
	source, _ := object.(metav1.Object)
	return source, err
}

// isStatusCurrent reports whether the status of workload describes the template of release, which observedGeneration
// alone does not prove. replicaSet is the one that the status names. It and source may be nil.
func (f *Follower) isStatusCurrent(workload kinds.Object, release *preflight.Release, source metav1.Object, replicaSet *appsv1.ReplicaSet) bool {
	lagging, mayLag := workload.(kinds.Lagging)
	switch {
	case !f.snapshot.Workload.Observed, mayLag && source != nil && !lagging.HasObserved(source):
		return false
	case !mayLag, release.Template == nil, replicaSet == nil, lagging.MatchesTemplate(release.Template, &replicaSet.Spec.Template):
		f.mismatchSince = time.Time{}
		return true
	case source != nil && source.GetCreationTimestamp().After(replicaSet.CreationTimestamp.Time):
		// A recreated source restarts at generation 1, which can equal workloadObservedGeneration.
		return false
	}
	now := f.Reader.Client.Clock.Now()
	if f.mismatchSince.IsZero() {
		f.mismatchSince = now
	}
	return now.Sub(f.mismatchSince) >= mismatchTimeout
}
