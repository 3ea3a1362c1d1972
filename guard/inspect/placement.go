package inspect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

const (
	volumes       model.Resource = "persistentvolumes"
	deviceClasses model.Resource = "deviceclasses"
)

const (
	// maxNodeQueries is the node count above which one cluster-wide pod list is cheaper than a list per node.
	maxNodeQueries = 200
	sampledNodes   = 50
)

// ReadPlacement reads the pods and volumes that constrain the placement of pod. State.Nodes must be set.
func (in *Inspector) ReadPlacement(ctx context.Context, pod *corev1.Pod) error {
	if slices.ContainsFunc(fit.NewRequirements(pod).Requests, in.isAbsentFromNodes) {
		if _, err := in.listObjects(ctx, kube.ListQuery{Resource: deviceClasses}, string(deviceClasses), in.addObject); err != nil {
			return err
		}
	}
	// Read volumes first, since they reduce the set of candidate nodes.
	if err := runConcurrently(ctx, fit.ListClaimNames(pod), func(ctx context.Context, name string) error {
		return in.readClaim(ctx, fit.Ref{Kind: fit.KindClaim, Namespace: pod.Namespace, Name: name})
	}); err != nil {
		return err
	}
	queries, needsNamespaces := fit.NewSimulation(pod, fit.NewClusterState()).PeerQueries()
	if needsNamespaces && !in.State.AllNamespaces {
		complete, err := in.listObjects(ctx, kube.ListQuery{Resource: model.Namespaces}, "namespaces", in.addObject)
		if in.State.AllNamespaces = complete; err != nil {
			return err
		}
	}
	if in.State.IsListed(fit.Query{}) {
		return nil
	}
	nodes := explain.SelectRelevantNodes(pod, in.State)
	if len(nodes) > maxNodeQueries && explain.IsUnschedulable(pod) {
		// The scheduler has rejected every node, so a sample suffices to show the reasons.
		nodes, in.State.Sampled = nodes[:sampledNodes], true
	}
	if len(nodes) > maxNodeQueries || explain.IsBlockedByExistingAntiAffinity(pod) {
		if err := in.readPods(ctx, fit.Query{}); err != nil {
			return err
		}
		nodes = nil
	}
	for _, node := range nodes {
		queries = append(queries, fit.Query{Node: node})
	}
	return runConcurrently(ctx, slices.DeleteFunc(queries, in.State.IsListed), in.readPods)
}

func (in *Inspector) isAbsentFromNodes(request fit.Amount) bool {
	return !slices.ContainsFunc(in.State.Nodes, func(node fit.Node) bool { return node.Allocatable.Get(request.Name).Value > 0 })
}

func (in *Inspector) readPods(ctx context.Context, q fit.Query) error {
	query := kube.ListQuery{Resource: model.Pods, Namespace: q.Namespace, Labels: q.Labels, Fields: kube.NonTerminalPodSelector, Projection: slim.ForPlacement}
	placed := fields.OneTermNotEqualSelector("spec.nodeName", "")
	if q.Node != "" {
		placed = fields.OneTermEqualSelector("spec.nodeName", q.Node)
	}
	query.Fields += "," + placed.String()
	description := "pods of other namespaces"
	if q.Namespace != "" {
		description = "pods of namespace " + q.Namespace
	}
	complete, err := in.listObjects(ctx, query, description, in.addObject)
	if complete {
		in.withLock(func() { in.State.Listed.Insert(q) })
	}
	return err
}

// readClaim also reads the claim's PersistentVolume or StorageClass.
func (in *Inspector) readClaim(ctx context.Context, ref fit.Ref) error {
	if _, err := in.getObject(ctx, ref); err != nil {
		return err
	}
	// State may hold the claim from preflight's input even if the cluster does not.
	var claim *corev1.PersistentVolumeClaim
	in.withLock(func() { claim = in.State.Claims[ref] })
	var err error
	switch {
	case claim == nil:
	case claim.Spec.VolumeName != "":
		_, err = in.getObject(ctx, fit.Ref{Kind: fit.KindVolume, Name: claim.Spec.VolumeName})
	case ptr.Deref(claim.Spec.StorageClassName, "") != "":
		_, err = in.getObject(ctx, fit.Ref{Kind: fit.KindClass, Name: *claim.Spec.StorageClassName})
	}
	return err
}
