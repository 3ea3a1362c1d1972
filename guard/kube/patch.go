package kube

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// Operation is one operation of a JSON patch.
type Operation struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	Value jsontext.Value `json:"value,omitzero"`
}

// NewOperation returns an operation with a value. It panics if the type of value cannot be encoded as JSON.
func NewOperation[T any](op, path string, value T) Operation {
	return Operation{op, path, mustEncodeJSON(value)}
}

func mustEncodeJSON[T any](value T) []byte {
	raw, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	utilruntime.Must(err)
	return raw
}

// Every patch has a resourceVersion precondition, so an abort cannot affect a newer revision.

// PatchStatus applies operations to the status subresource of w.
func (c *Client) PatchStatus(ctx context.Context, w *model.Workload, operations []Operation) error {
	operations = append(operations, NewOperation("replace", "/metadata/resourceVersion", w.ResourceVersion))
	return sendPatch(ctx, c, ListQuery{Resource: apis.ResourceOf(w.Kind), Namespace: w.Namespace}, w.Name, "status", types.JSONPatchType, operations)
}

type metadataPatch struct {
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels,omitempty"`
	// A nil value removes its key.
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// specPatch has every field that the guard writes outside a status.
type specPatch struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     struct {
		Paused   *bool  `json:"paused,omitempty"`
		Replicas *int32 `json:"replicas,omitempty"`
	} `json:"spec"`
}

// SetPauseMarker sets the pause marker of w, or removes it if marker is nil. The same patch sets spec.paused, unless paused is nil.
func (c *Client) SetPauseMarker(ctx context.Context, w *model.Workload, marker *model.PauseMarker, paused *bool) error {
	var p specPatch
	p.Metadata.ResourceVersion, p.Metadata.Annotations, p.Spec.Paused = w.ResourceVersion, map[string]*string{model.PauseMarkerAnnotation: nil}, paused
	if marker != nil {
		p.Metadata.Annotations[model.PauseMarkerAnnotation] = new(string(mustEncodeJSON(marker)))
	}
	return sendPatch(ctx, c, ListQuery{Resource: apis.ResourceOf(w.Kind), Namespace: w.Namespace}, w.Name, "", types.MergePatchType, p)
}

// Scale resizes a ReplicaSet.
func (c *Client) Scale(ctx context.Context, namespace string, g *model.PodGroup, replicas int32) error {
	var p specPatch
	p.Metadata.ResourceVersion, p.Spec.Replicas = g.ResourceVersion, &replicas
	return sendPatch(ctx, c, ListQuery{Resource: model.ReplicaSets, Namespace: namespace}, g.Name, "scale", types.MergePatchType, p)
}

// PatchReport writes a report's labels and status.
func (c *Client) PatchReport(ctx context.Context, r *report.StallReport) error {
	body := struct {
		Metadata metadataPatch `json:"metadata"`
		Status   report.Status `json:"status"`
	}{metadataPatch{ResourceVersion: r.ResourceVersion, Labels: r.Labels}, r.Status}
	return sendPatch(ctx, c, ListQuery{Resource: model.Reports, Namespace: r.Namespace}, r.Name, "", types.MergePatchType, body)
}

func sendPatch[T any](ctx context.Context, c *Client, target ListQuery, name, subresource string, patchType types.PatchType, body T) error {
	request, err := c.newRequest(http.MethodPatch, target)
	if err == nil {
		err = request.Name(name).Suffix(subresource).SetHeader("Content-Type", string(patchType)).
			// The response is ignored, so the server need not encode the whole object.
			SetHeader("Accept", acceptMetadataOnly).Param("fieldManager", model.Guard).
			// Some kinds' conditions have no lastUpdateTime.
			Param("fieldValidation", metav1.FieldValidationIgnore).Body(mustEncodeJSON(body)).Do(ctx).Error()
	}
	if err != nil {
		return fmt.Errorf("patching %s: %w", path.Join(string(target.Resource), subresource), err)
	}
	return nil
}
