package inspect

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"
	"sync"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

const (
	metricsAPI = "/apis/metrics.k8s.io/v1beta1"
	vpaAPI     = "/apis/autoscaling.k8s.io/v1"
	// optionalAPITimeout limits the reads of the metrics and VerticalPodAutoscaler APIs.
	optionalAPITimeout = 5 * time.Second
)

// metrics is a NodeMetrics or a PodMetrics.
type metrics struct {
	Usage      corev1.ResourceList
	Containers []metrics
}

// formatUsage returns "" if the resource is not measured.
func (m metrics) formatUsage(name corev1.ResourceName) string {
	total, measured := m.Usage[name]
	for _, container := range m.Containers {
		amount, has := container.Usage[name]
		total.Add(amount)
		measured = measured || has
	}
	if !measured {
		return ""
	}
	return fit.NewAmount(name, total).FormatValue()
}

type vpaList struct {
	Items []struct {
		Spec struct {
			TargetRef autoscalingv1.CrossVersionObjectReference
		}
		Status struct {
			Recommendation struct {
				ContainerRecommendations []struct {
					ContainerName string
					Target        corev1.ResourceList
				}
			}
		}
	}
}

// AddUsage adds measured usage and VerticalPodAutoscaler recommendations to r, if those APIs are available.
func (in *Inspector) AddUsage(ctx context.Context, r *explain.Report) {
	ctx, cancel := context.WithTimeout(ctx, optionalAPITimeout)
	defer cancel()
	var reads sync.WaitGroup
	measure := func(into *string, name corev1.ResourceName, path ...string) {
		reads.Go(func() { *into = getOptional[metrics](ctx, in, "the metrics API", path...).formatUsage(name) })
	}
	hasShortage := false
	for _, candidate := range r.Placement.Nearest {
		for i := range candidate.Balances {
			b := &candidate.Balances[i]
			hasShortage = true
			measure(&b.Used, b.Resource, metricsAPI, "nodes", candidate.Node)
			for k, pod := range b.Largest {
				measure(&b.Largest[k].Used, b.Resource, metricsAPI, "namespaces", pod.Namespace, "pods", pod.Name)
			}
		}
	}
	if hasShortage {
		r.Recommendations = in.readRecommendations(ctx, r.Verdict.Ref)
	}
	reads.Wait()
}

func (in *Inspector) readRecommendations(ctx context.Context, ref model.Ref) (lines []string) {
	const resource = "verticalpodautoscalers"
	for _, vpa := range getOptional[vpaList](ctx, in, resource, vpaAPI, "namespaces", ref.Namespace, resource).Items {
		if target := vpa.Spec.TargetRef; target.Kind != string(ref.Kind) || target.Name != ref.Name {
			continue
		}
		for _, c := range vpa.Status.Recommendation.ContainerRecommendations {
			var amounts []string
			for _, amount := range fit.NewResources(c.Target) {
				amounts = append(amounts, amount.String())
			}
			lines = append(lines, fmt.Sprintf("%s for container %s", strings.Join(amounts, " and "), c.ContainerName))
		}
	}
	return lines
}

// getOptional returns the zero value if the object does not exist or the read fails.
func getOptional[T any](ctx context.Context, in *Inspector, description string, path ...string) (value T) {
	body, err := in.client.Core.RESTClient().Get().AbsPath(path...).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &value, json.MatchCaseInsensitiveNames(true))
	}
	if err != nil && !apierrors.IsNotFound(err) {
		if !apierrors.IsForbidden(err) {
			description += " (it failed to answer)"
		}
		in.withLock(func() { in.denied.Insert(description) })
	}
	return value
}
