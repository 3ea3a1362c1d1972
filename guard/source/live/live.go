// Package live reads snapshots directly from the API server, for the commands and for the confirmation of a stall.
package live

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

const (
	// maxClusterAge is the age up to which Snapshot joins a read of the nodes.
	maxClusterAge = 2 * time.Second
	// maxNamespaceAge is the age up to which Refresh and Confirm join a read of a Namespace.
	maxNamespaceAge = time.Second
	// maxWorkloadAge is the duration after which Confirm reads the workload and its pods a second time.
	maxWorkloadAge = 3 * time.Second
)

// Reader reads with the credentials of Client.
type Reader struct {
	Client *kube.Client
	// GuardNamespace holds the suspend switch.
	GuardNamespace string
	// Policy decides which details a verdict needs.
	Policy config.Policy
	// Visit, if set, is called serially for each object read. Of a shared read it gets scrubbed copies, and no Nodes.
	Visit func(runtime.Object)
	// Shared, if set, deduplicates concurrent reads of Namespaces, evidence and nodes.
	Shared *SharedReads
}

// readOptions selects what readSnapshot reads.
type readOptions struct {
	// base, if set, supplies whatever is not read. The Namespaces and the active Service are then
	// required, since the result can lead to a write and they can forbid it.
	base *model.Snapshot
	// notBefore is the earliest start time of a shared read to join. clusterNotBefore overrides it for the nodes.
	notBefore, clusterNotBefore time.Time
	skipEvidence, skipCluster   bool
}

// ReadSnapshot reads all inputs of the verdict on ref. Optional sources that fail are recorded as unread.
func (r Reader) ReadSnapshot(ctx context.Context, ref model.Ref) (*model.Snapshot, error) {
	now := r.Client.Clock.Now()
	return r.readWithDetails(ctx, ref, readOptions{notBefore: now.Add(time.Nanosecond), clusterNotBefore: now.Add(-maxClusterAge)})
}

// ReadSharedSnapshot is Snapshot, but joins any shared read that started at or after notBefore.
func (r Reader) ReadSharedSnapshot(ctx context.Context, ref model.Ref, notBefore time.Time) (*model.Snapshot, error) {
	return r.readWithDetails(ctx, ref, readOptions{notBefore: notBefore})
}

// Refresh rereads the workload, its revisions, pods and active Service, and the switches.
// It keeps the evidence of cached, which is the most expensive to read.
func (r Reader) Refresh(ctx context.Context, cached *model.Snapshot, notBefore time.Time) (*model.Snapshot, error) {
	return r.readSnapshot(ctx, cached.Workload.Ref, readOptions{base: cached, notBefore: notBefore, skipEvidence: true, skipCluster: true})
}

// Confirm rereads all inputs of a stall, in reads that started at or after notBefore. visit replaces r.Visit.
func (r Reader) Confirm(ctx context.Context, cached *model.Snapshot, notBefore time.Time, visit func(runtime.Object)) (s *model.Snapshot, err error) {
	var (
		objects []runtime.Object
		loaded  model.DetailSet
	)
	r.Visit = func(object runtime.Object) { objects = append(objects, object) }
	// The second iteration joins the slow shared reads of the first, and so is fast.
	for range 2 {
		started := r.Client.Clock.Now()
		objects = nil
		if s, err = r.readSnapshot(ctx, cached.Workload.Ref, readOptions{base: cached, notBefore: notBefore}); err != nil {
			return nil, err
		}
		if loaded, err = r.addDetails(ctx, s, loaded, notBefore); err != nil {
			return nil, err
		}
		if cached = s; r.Client.Clock.Since(started) < maxWorkloadAge {
			break
		}
	}
	s.WorkloadDetails = cmp.Or(s.WorkloadDetails, &model.WorkloadDetails{})
	if visit != nil {
		for _, object := range objects {
			visit(object)
		}
	}
	return s, nil
}

func (r Reader) readWithDetails(ctx context.Context, ref model.Ref, options readOptions) (*model.Snapshot, error) {
	s, err := r.readSnapshot(ctx, ref, options)
	if err != nil {
		return nil, err
	}
	return s, r.completeSnapshots(ctx, []*model.Snapshot{s}, false)
}

// readSnapshot reads a snapshot without its WorkloadDetails.
func (r Reader) readSnapshot(ctx context.Context, ref model.Ref, options readOptions) (*model.Snapshot, error) {
	own, base, namespaceNotBefore := r.newBatch(ctx), options.base, options.notBefore
	if base != nil {
		own.use, own.requireSwitches = slim.ForRecording, true
		namespaceNotBefore = model.Latest(namespaceNotBefore, r.Client.Clock.Now().Add(-maxNamespaceAge))
	}
	if err := own.readWorkload(ref, options.skipEvidence); err != nil {
		return nil, err
	}
	var namespace, guardNamespace, evidence, cluster *batch
	own.joinNamespace(&namespace, ref.Namespace, namespaceNotBefore)
	own.joinNamespace(&guardNamespace, r.GuardNamespace, namespaceNotBefore)
	if !options.skipEvidence {
		own.joinEvidence(&evidence, ref.Namespace, options.notBefore)
	}
	if !options.skipCluster && (base == nil || needsCluster(base)) {
		own.joinCluster(&cluster, base, cmp.Or(options.clusterNotBefore, options.notBefore))
	}
	if err := own.group.Wait(); err != nil {
		return nil, err
	}
	if evidence != nil {
		own.inventory.ShareEvidence(evidence.inventory)
	}
	s := own.inventory.Snapshot(ref)
	if base != nil {
		s = mergeSnapshots(base, s, evidence != nil)
	}
	if !options.skipCluster && cluster == nil && needsCluster(s) {
		options.base = s
		return r.readSnapshot(ctx, ref, options)
	}
	if cluster != nil {
		s.Cluster = cluster.inventory.MergeCluster(s.Cluster, cluster.started)
	}
	settings := namespace.inventory.Namespace(ref.Namespace)
	s.NamespaceSettings, s.PodSecurity = settings.Settings, settings.PodSecurity
	s.GuardSettings = guardNamespace.inventory.Namespace(r.GuardNamespace).Settings
	s.Unread = mergeUnread(s.Unread, own, namespace, guardNamespace, evidence, cluster)
	return s, nil
}

// needsCluster reports whether a confirmation of s must list the nodes. They set the outlook only of unscheduled pods.
// If the watch has not delivered them, they can also reveal an unready node.
func needsCluster(s *model.Snapshot) bool {
	return s.Unread.Has(model.Nodes) ||
		slices.ContainsFunc(s.AllGroups(), func(g *model.PodGroup) bool { return g.Role != model.Old && len(g.Unscheduled()) > 0 })
}

// mergeSnapshots returns a copy of base with the workload and pods of fresh, and its namespaced evidence if withEvidence is set.
func mergeSnapshots(base, fresh *model.Snapshot, withEvidence bool) *model.Snapshot {
	s := *base
	s.Workload, s.Groups, s.Others, s.ServedHash = fresh.Workload, fresh.Groups, fresh.Others, fresh.ServedHash
	if fresh.Groups.RevisionUIDs() != base.Groups.RevisionUIDs() {
		s.WorkloadDetails = nil
	}
	if withEvidence {
		s.Evidence = fresh.Evidence
		s.Cluster, s.Unread = base.Cluster, base.Unread
	}
	return &s
}
