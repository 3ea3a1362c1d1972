package model

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Snapshot is the input of a verdict on one workload. Its parts are
// shared between snapshots and are never modified. Order does not matter.
type Snapshot struct {
	Workload *Workload
	// Groups has none with the role New while the objects disagree on the current revision.
	Groups PodGroups
	// Others can block the update, and are not revisions.
	Others PodGroups
	Evidence
	// WorkloadDetails is nil until it has been read.
	WorkloadDetails *WorkloadDetails
	// DependencyFailures has the known failures in all workloads, by dependency.
	DependencyFailures map[Dependency][]DependencyFailure
	// FailedMetrics are the analysis runs in which the guard's metric failed.
	FailedMetrics []*FailedMetric
	// MetricUnreachable is set if Argo Rollouts' requests for that metric keep failing.
	MetricUnreachable bool
	// ServedHash is the pod hash that a blue-green's active Service selects.
	ServedHash string
	// NamespaceSettings are those of the workload's Namespace, and
	// GuardSettings those of the guard's own.
	NamespaceSettings, GuardSettings Settings
	// LastCondition is the guard's condition as a long-running caller last computed it. It replaces one that an abort has overwritten.
	LastCondition Condition
}

// AllGroups returns Groups and Others.
func (s *Snapshot) AllGroups() PodGroups { return append(slices.Clip(s.Groups), s.Others...) }

// Evidence has the objects, other than pods, that can explain a fault.
type Evidence struct {
	Events      map[types.UID][]*Event // by the object that they are about
	Claims      map[string]*Claim      // those of unscheduled pods, by name
	Quotas      []*Quota
	LimitRanges []*LimitRange
	// PodSecurity is what the Namespace's labels enforce, as "level:version"; empty if nothing.
	PodSecurity string
	Cluster     *Cluster
	// Unread has the resources that could not be read, as opposed to those with no objects.
	Unread sets.Set[Resource]
}

// Resource names a kind of object, as RBAC does.
type Resource string

// The resources that snapshots are built from.
const (
	Rollouts        Resource = "rollouts"
	Deployments     Resource = "deployments"
	ReplicaSets     Resource = "replicasets"
	Revisions       Resource = "controllerrevisions"
	Experiments     Resource = "experiments"
	Pods            Resource = "pods"
	Events          Resource = "events"
	Claims          Resource = "persistentvolumeclaims"
	Quotas          Resource = "resourcequotas"
	LimitRanges     Resource = "limitranges"
	Jobs            Resource = "jobs"
	Secrets         Resource = "secrets"
	ServiceAccounts Resource = "serviceaccounts"
	PriorityClasses Resource = "priorityclasses"
	RuntimeClasses  Resource = "runtimeclasses"
	Services        Resource = "services"
	AnalysisRuns    Resource = "analysisruns"
	Namespaces      Resource = "namespaces"
	Nodes           Resource = "nodes"
	NodePools       Resource = "nodepools"
	Reports         Resource = "stallreports"
	// The only ConfigMap in a snapshot is Cluster Autoscaler's status.
	ConfigMaps Resource = "configmaps"
)

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Name  string
	UID   types.UID
	Bound bool
	// NodeSelected is set once the scheduler has selected a node for its volume.
	NodeSelected bool
}

// Quota is a ResourceQuota.
type Quota struct {
	Name       string
	Hard, Used map[string]resource.Quantity
	// Scoped is set if it covers only some pods.
	Scoped bool
}

// LimitRange is a LimitRange.
type LimitRange struct {
	Changed time.Time
	// Bounds are keyed as in an admission error: "maximum cpu usage per Container".
	Bounds map[string]resource.Quantity
}

// Namespace is a Namespace with settings or a Pod Security level.
type Namespace struct {
	Settings    Settings
	PodSecurity string
}

// StepRun is an Experiment or an AnalysisRun.
type StepRun struct {
	UID        types.UID
	Name, Hash string
	// BlocksUpdate is set while the update waits for its pods.
	BlocksUpdate bool
	// AvailableSince is when an Experiment first had all its pods.
	AvailableSince time.Time
	// RequiredRuns names the AnalysisRuns that an Experiment requires for completion.
	RequiredRuns []string
	// DryRun names the metrics that are dry runs.
	DryRun []string
	Failed *FailedMetric
	// MetricUnreachable is set while it runs, and its last few calls to the guard have failed.
	MetricUnreachable bool
}

// FailedMetric is a failure of the guard's own web metric, other than in a dry run.
type FailedMetric struct {
	Hash string
	At   time.Time
}
