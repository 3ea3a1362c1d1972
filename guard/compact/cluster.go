package compact

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

const (
	autoscalerPrefix = "cluster-autoscaler.kubernetes.io/"
	selectedNode     = "volume.kubernetes.io/selected-node"
	// deletedAnnotation marks a Node of a stored snapshot as deleted.
	deletedAnnotation = model.SettingPrefix + "deleted"
)

// Node compacts a node. A heartbeat does not change the result.
func Node(n *corev1.Node) *model.Node {
	node := &model.Node{Node: fit.NewNode(n), Created: n.CreationTimestamp.Time, Deleted: n.Annotations[deletedAnnotation] == "true"}
	provider, _, _ := strings.Cut(n.Spec.ProviderID, "://")
	node.Provider, node.Labels = Intern(provider), internAll(n.Labels)
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady {
			node.Down, node.ReadyChanged = c.Status != corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	for key := range n.Annotations {
		node.HasAutoscalerAnnotation = node.HasAutoscalerAnnotation || strings.HasPrefix(key, autoscalerPrefix)
	}
	return node
}

// NodePool compacts a Karpenter NodePool.
func NodePool(p *apis.NodePool) *model.NodePool {
	return &model.NodePool{
		Name: p.Name, Created: p.CreationTimestamp.Time,
		Ready: meta.IsStatusConditionTrue(p.Status.Conditions, "Ready"),
	}
}

// AutoscalerStatus compacts Cluster Autoscaler's status ConfigMap, and returns nil for any other.
func AutoscalerStatus(c *corev1.ConfigMap) *model.AutoscalerStatus {
	if c.Name != apis.AutoscalerStatusName {
		return nil
	}
	// In both the text and the YAML format, only a scale-up has this status.
	return &model.AutoscalerStatus{ScalingUp: strings.Contains(c.Data["status"], scalingUp)}
}

const scalingUp = "InProgress"

// Claim compacts a PersistentVolumeClaim.
func Claim(c *corev1.PersistentVolumeClaim) *model.Claim {
	return &model.Claim{
		Name: c.Name, UID: c.UID,
		Bound: c.Status.Phase == corev1.ClaimBound, NodeSelected: c.Annotations[selectedNode] != "",
	}
}

// Quota compacts a ResourceQuota.
func Quota(q *corev1.ResourceQuota) *model.Quota {
	return &model.Quota{
		Name: q.Name, Hard: toQuantityMap(q.Spec.Hard), Used: toQuantityMap(q.Status.Used),
		Scoped: len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil,
	}
}

// LimitRange compacts a LimitRange.
func LimitRange(l *corev1.LimitRange) *model.LimitRange {
	limits := &model.LimitRange{Changed: model.Latest(l.CreationTimestamp.Time, lastWrite(l)), Bounds: map[string]resource.Quantity{}}
	for _, item := range l.Spec.Limits {
		for format, bounds := range map[string]corev1.ResourceList{
			"maximum %s usage per %s": item.Max, "minimum %s usage per %s": item.Min, "%s max limit to request ratio per %s": item.MaxLimitRequestRatio,
		} {
			for name, bound := range bounds {
				limits.Bounds[fmt.Sprintf(format, name, item.Type)] = bound
			}
		}
	}
	return limits
}

// Namespace compacts a Namespace. It returns nil if n has no settings and no Pod Security level.
func Namespace(n *corev1.Namespace) *model.Namespace {
	const enforce = "pod-security.kubernetes.io/enforce"
	namespace := &model.Namespace{Settings: Settings(n.Annotations)}
	if level := n.Labels[enforce]; level != "" {
		namespace.PodSecurity = level + ":" + cmp.Or(n.Labels[enforce+"-version"], "latest")
	} else if namespace.Settings == nil {
		return nil
	}
	return namespace
}

func toQuantityMap(list corev1.ResourceList) map[string]resource.Quantity {
	byName := make(map[string]resource.Quantity, len(list))
	for name, quantity := range list {
		byName[string(name)] = quantity
	}
	return byName
}

// ExpandNode returns a Node object that compacts to the equivalent of n.
func ExpandNode(n *model.Node) *corev1.Node {
	node := n.DeepCopy()
	node.CreationTimestamp.Time, node.Status.Allocatable = n.Created, corev1.ResourceList{}
	for _, amount := range n.Allocatable {
		quantity := resource.NewQuantity(amount.Value, resource.BinarySI)
		if amount.Name == corev1.ResourceCPU {
			quantity = resource.NewMilliQuantity(amount.Value, resource.DecimalSI)
		}
		node.Status.Allocatable[amount.Name] = *quantity
	}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
	if ready.LastTransitionTime.Time = n.ReadyChanged; n.Down {
		ready.Status = corev1.ConditionFalse
	}
	node.Status.Conditions = []corev1.NodeCondition{ready}
	if n.Provider != "" {
		node.Spec.ProviderID = n.Provider + "://"
	}
	if n.IsClusterAutoscalerManaged() {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, autoscalerPrefix+"present", "")
	}
	if n.Deleted {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, deletedAnnotation, "true")
	}
	return node
}
