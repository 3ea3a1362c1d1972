package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// transientTaints are substrings of the keys of taints that signal a node's health or life cycle, not its dedication.
var transientTaints = []string{
	"not-ready", // node.kubernetes.io/not-ready, and every CNI's and CSI driver's agent-not-ready
	"node.kubernetes.io/unreachable",
	"node.kubernetes.io/unschedulable",
	"node.kubernetes.io/network-unavailable",
	"node.kubernetes.io/out-of-service",
	"node.kubernetes.io/memory-pressure",
	"node.kubernetes.io/disk-pressure",
	"node.kubernetes.io/pid-pressure",
	"node.cloudprovider.kubernetes.io/",
	"node.cluster.x-k8s.io/uninitialized",
	"readiness.k8s.io/",
	"ToBeDeletedByClusterAutoscaler",
	"-taint.cluster-autoscaler.kubernetes.io/", // startup-, status- and ignore-
	"karpenter.sh/unregistered",
	"karpenter.sh/disrupt",
	"cloud.google.com/impending-node-termination",
	"aws-node-termination-handler/",
}

// IsTransientTaint reports whether key is a transient taint's. A remedy must never suggest tolerating one.
func IsTransientTaint(key string) bool {
	return slices.ContainsFunc(transientTaints, func(part string) bool { return strings.Contains(key, part) })
}

func classifyTaint(taint *corev1.Taint) Filters {
	if IsTransientTaint(taint.Key) {
		return Unavailable
	}
	return Taint
}
