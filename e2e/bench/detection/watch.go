package detection

import (
	"context"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

// startTracing updates traces, keyed by namespace, until ctx is cancelled. It uses two watches for all
// trials, because polling per trial would load the cluster.
func startTracing(ctx context.Context, c *cluster.Cluster, traces map[string]*trace) {
	watchResource(ctx, c.Rollouts.ArgoprojV1alpha1().RESTClient(), "rollouts", &rolloutsv1.Rollout{}, traces, func(t *trace, rollout *rolloutsv1.Rollout, _ bool) {
		t.recordRollout(rollout)
	})
	watchResource(ctx, c.Kube.CoreV1().RESTClient(), "pods", &corev1.Pod{}, traces, func(t *trace, pod *corev1.Pod, deleted bool) {
		if t.pods[pod.Name] = pod; deleted || pod.DeletionTimestamp != nil {
			delete(t.pods, pod.Name)
		}
		t.recordPods()
	})
}

type object interface {
	metav1.Object
	runtime.Object
}

func watchResource[T object](ctx context.Context, client cache.Getter, resource string, kind T, traces map[string]*trace, record func(t *trace, o T, deleted bool)) {
	handle := func(item any, deleted bool) {
		if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		o := item.(T)
		if t := traces[o.GetNamespace()]; t != nil {
			t.withLock(func() { record(t, o, deleted) })
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(item any) { handle(item, false) },
			UpdateFunc: func(_, item any) { handle(item, false) },
			DeleteFunc: func(item any) { handle(item, true) },
		},
	})
	go informer.RunWithContext(ctx)
}
