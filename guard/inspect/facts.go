package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// VisitFacts calls visit with the Facts of each release of input, in order, and resolves each workloadRef.
// Its only requests other than reads are dry runs.
func (in *Inspector) VisitFacts(ctx context.Context, input *preflight.Input, visit func(*preflight.Release, *preflight.Facts)) error {
	cluster, err := in.readCluster(ctx)
	if err != nil {
		return err
	}
	for releases := range slices.Chunk(input.Releases, concurrentReads) {
		var batch []*factCollector
		for _, r := range releases {
			c := &factCollector{Inspector: in, release: r, input: input, facts: &preflight.Facts{State: in.State, Evidence: cluster}}
			if cluster.Unread.Has(model.Nodes) {
				c.facts.Forbidden = []string{string(model.Nodes)}
			}
			batch = append(batch, c)
		}
		if err := runConcurrently(ctx, batch, func(ctx context.Context, c *factCollector) error {
			return c.runSteps(ctx, c.readWorkload, c.readDependencies, c.readQuotas, c.dryRunPod)
		}); err != nil {
			return err
		}
		// Sequential, so that each release reuses the pod lists of the previous ones.
		for _, c := range batch {
			if err := c.runSteps(ctx, c.readPlacement); err != nil {
				return err
			}
			c.facts.Now = in.client.Clock.Now()
			visit(c.release, c.facts)
		}
	}
	return nil
}

type factCollector struct {
	*Inspector
	release *preflight.Release
	input   *preflight.Input
	facts   *preflight.Facts
}

func (c *factCollector) runSteps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s: %w", c.release.Ref, err)
		}
	}
	return nil
}

// readCluster reads the nodes and the autoscalers' state.
func (in *Inspector) readCluster(ctx context.Context) (model.Evidence, error) {
	inv, unread := inventory.New(""), sets.New[model.Resource]()
	for _, query := range kube.ClusterQueries() {
		query.Projection = slim.ForCompaction
		description := string(query.Resource)
		if query.Resource == model.ConfigMaps {
			description = "the ConfigMap " + apis.AutoscalerStatusName
		}
		complete, err := in.listObjects(ctx, query, description, inv.Add)
		if err != nil {
			return model.Evidence{}, err
		} else if !complete {
			unread.Insert(query.Resource)
		}
	}
	in.State.Nodes = explain.ListNodes(inv.Cluster())
	return model.Evidence{Cluster: inv.Cluster(), Unread: unread}, nil
}

// readWorkload reads the live workload, its pods and the objects that the workloadRefs name.
func (c *factCollector) readWorkload(ctx context.Context) error {
	r := c.release
	object, err := c.getObject(ctx, preflight.ObjectRef(r.Ref))
	if pod, is := object.(*corev1.Pod); is && pod.Spec.NodeName != "" {
		c.facts.OldPods = append(c.facts.OldPods, pod)
	}
	live := kinds.ReleaseOf(object)
	if err == nil && live != nil {
		_, err = live.ResolveWorkloadRef(func(ref fit.Ref) (runtime.Object, error) { return c.getObject(ctx, ref) })
	}
	if err == nil {
		_, err = r.ResolveWorkloadRef(func(ref fit.Ref) (runtime.Object, error) {
			if source := c.input.Get(ref); source != nil {
				return source, nil
			}
			return c.getObject(ctx, ref)
		})
	}
	if r.Template != nil {
		c.facts.Pod = r.NewPod()
	}
	if c.facts.Live = live; err != nil || live == nil || live.Selector == nil {
		return err
	}
	kind, err := kinds.Named(r.Kind)
	if err != nil || live.Selector.Size() == 0 {
		return err
	}
	query := kube.ListQuery{Resource: model.Pods, Namespace: r.Namespace, Labels: kinds.PodSelector(kind, live.Selector), Fields: kube.NonTerminalPodSelector}
	_, err = c.listObjects(ctx, query, "pods of namespace "+r.Namespace, func(object runtime.Object) { c.facts.OldPods = append(c.facts.OldPods, object.(*corev1.Pod)) })
	return err
}

// readDependencies reads the objects that the release references.
func (c *factCollector) readDependencies(ctx context.Context) error {
	object, err := c.getObject(ctx, fit.Ref{Kind: preflight.KindNamespace, Name: c.release.Namespace})
	if c.facts.LiveNamespace, _ = object.(*corev1.Namespace); err != nil {
		return err
	}
	for _, ref := range c.release.ListAnalysisTemplates() {
		if _, err := c.getObject(ctx, ref); err != nil {
			return err
		}
	}
	if c.facts.Pod == nil {
		return nil
	}
	for _, ref := range preflight.ListDependencies(c.facts.Pod) {
		object, err := c.getObject(ctx, ref)
		if err != nil {
			return err
		}
		// For a forbidden object that is not in the input, the dry run shows whether it exists.
		if object == nil && (c.isAbsent(ref) || c.input.Get(ref) != nil) {
			c.facts.MissingDependencies = append(c.facts.MissingDependencies, ref)
		}
	}
	return nil
}

func (c *factCollector) readQuotas(ctx context.Context) error {
	complete, err := c.listObjects(ctx, kube.ListQuery{Resource: model.Quotas, Namespace: c.release.Namespace}, string(model.Quotas), func(object runtime.Object) {
		c.facts.Quotas = append(c.facts.Quotas, object.(*corev1.ResourceQuota))
	})
	if !complete {
		c.facts.Forbidden = append(c.facts.Forbidden, "quotas")
	}
	return err
}

func (c *factCollector) dryRunPod(ctx context.Context) error {
	f := c.facts
	if f.Pod == nil {
		return nil
	}
	admitted, err := c.client.Core.Pods(f.Pod.Namespace).Create(ctx, preflight.BuildDryRunPod(f.Pod, f.MissingDependencies), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	var status apierrors.APIStatus
	switch {
	case err == nil:
		admitted.Name, admitted.UID = f.Pod.Name, ""
		f.Pod, f.Admitted = admitted, true
	case !errors.As(err, &status) || apierrors.IsUnauthorized(err):
		return c.client.AddRemedy(err, "")
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `cannot create resource "pods"`):
		f.Unchecked = append(f.Unchecked, "admission: a dry run needs the right to create pods")
		f.Forbidden = append(f.Forbidden, "admission")
	case apierrors.IsNotFound(err):
		f.Unchecked = append(f.Unchecked, "admission: the namespace does not exist yet")
	case strings.Contains(err.Error(), "does not support dry run"):
		f.Unchecked = append(f.Unchecked, "admission: a webhook does not support dry runs")
	default:
		f.DryRunError = err.Error()
	}
	return nil
}

func (c *factCollector) readPlacement(ctx context.Context) (err error) {
	if c.facts.Pod == nil {
		return nil
	}
	// Objects from the cluster replace these, because they have the binding state.
	c.input.AddStorage(c.State)
	if err := c.ReadPlacement(ctx, c.facts.Pod); err != nil {
		return err
	}
	if slices.ContainsFunc(c.State.Absent.UnsortedList(), func(ref fit.Ref) bool { return ref.Kind == fit.KindClass }) {
		c.facts.AllVolumes, err = c.listObjects(ctx, kube.ListQuery{Resource: volumes}, string(volumes), c.addObject)
	}
	return err
}
