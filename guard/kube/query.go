package kube

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// ListQuery selects objects to list or watch.
type ListQuery struct {
	Resource model.Resource
	// Version overrides the API version in the resource table, if set.
	Version        string
	Namespace      string
	Labels, Fields string
	// Kind is set if only verdicts on that workload kind need the query.
	Kind model.Kind
	// Optional makes a Forbidden error OutcomeUnread and a NotFound error OutcomeAbsent.
	Optional bool
	// BestEffort implies Optional, makes every other error OutcomeUnread too, and ends a list that delivers nothing for IdleTimeout.
	BestEffort bool
	// IdleTimeout defaults to defaultIdleTimeout.
	IdleTimeout time.Duration
	// IgnoreForbidden makes a Forbidden error OutcomeAbsent, so that it is not reported.
	IgnoreForbidden bool
	// Projection selects the fields to decode; by default, all.
	Projection slim.Projection
	// Cached lists from the API server's watch cache, which can lag but spares etcd.
	Cached bool
}

const (
	// defaultIdleTimeout is short enough for two consecutive timeouts to fit in one confirmation.
	defaultIdleTimeout = 5 * time.Second
	// LongIdleTimeout is for lists that are slow to start in a large cluster.
	LongIdleTimeout = 45 * time.Second
)

// NonTerminalPodSelector is a field selector for the pods that use or request capacity.
const NonTerminalPodSelector = "status.phase!=Succeeded,status.phase!=Failed"

// Outcome classifies the result of a read.
type Outcome int

// The values of Outcome.
const (
	OutcomeRead   Outcome = iota
	OutcomeAbsent         // the resource is not served, so it has no objects
	OutcomeUnread         // the read failed, and the caller continues without it
	OutcomeFailed         // the read failed, and the caller must fail
)

// ClassifyError classifies the error from a read of f.
func (f ListQuery) ClassifyError(err error) Outcome {
	switch {
	case err == nil:
		return OutcomeRead
	case apierrors.IsNotFound(err) && (f.Optional || f.BestEffort || apis.IsCustom(f.Resource)), apierrors.IsForbidden(err) && f.IgnoreForbidden:
		return OutcomeAbsent
	case apierrors.IsForbidden(err) && f.Optional, f.BestEffort && !errors.Is(err, context.Canceled):
		return OutcomeUnread
	default:
		return OutcomeFailed
	}
}

// withoutRoutineEvents excludes the most frequent reasons. A field selector cannot include a set of values.
var withoutRoutineEvents = "reason!=" + strings.Join([]string{
	"Scheduled", "Pulled", "Created", "Started", "Killing", "SuccessfulCreate", "SuccessfulDelete",
	"ScalingReplicaSet", "Completed", "SawCompletedJob", "RolloutStepCompleted",
}, ",reason!=")

// ClusterQueries returns the queries that a model.Cluster is built from.
func ClusterQueries() []ListQuery {
	const statusName = "metadata.name=" + apis.AutoscalerStatusName
	return []ListQuery{
		{Resource: model.Nodes, BestEffort: true, IdleTimeout: LongIdleTimeout},
		{Resource: model.NodePools, BestEffort: true},
		{Resource: model.ConfigMaps, BestEffort: true, Namespace: apis.AutoscalerStatusNamespace, Fields: statusName},
		{Resource: model.ConfigMaps, BestEffort: true, IgnoreForbidden: true, Fields: statusName + ",metadata.namespace!=" + apis.AutoscalerStatusNamespace},
	}
}

// EvidenceQueries returns the queries for the model.Evidence of namespace.
func EvidenceQueries(namespace string) []ListQuery {
	return []ListQuery{
		{Resource: model.Events, Namespace: namespace, Fields: withoutRoutineEvents},
		{Resource: model.Claims, Namespace: namespace, BestEffort: true},
		{Resource: model.Quotas, Namespace: namespace, BestEffort: true},
		{Resource: model.LimitRanges, Namespace: namespace, BestEffort: true},
	}
}

func (f ListQuery) newObject() runtime.Object { return apis.New(f.Resource) }
