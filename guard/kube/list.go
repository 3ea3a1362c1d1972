package kube

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// The page size doubles, because for each page the watch cache iterates over all remaining objects.
const firstPageSize, maxPageSize = 1000, 8000

// responseTimeout is twice the API server's request timeout, so it only ends requests to a server that hangs.
const responseTimeout = 2 * time.Minute

// List returns convert(object) for each object of query, and the list's resourceVersion; on error, no items. If
// query.Cached is set and that list fails or is older than minResourceVersion, it retries with a consistent, paginated list.
func List[T any](ctx context.Context, c *Client, query ListQuery, minResourceVersion string, convert func(runtime.Object) T) ([]T, string, error) {
	var items []T
	resourceVersion, err := c.ForEach(ctx, query, func(object runtime.Object) { items = append(items, convert(object)) })
	// order is 0 if either version is empty or "0".
	order, _ := resourceversion.CompareResourceVersion(resourceVersion, minResourceVersion)
	// An unpaginated response can exceed the request timeout. After an error status, pagination only adds load.
	isTruncated := err != nil && ctx.Err() == nil && (len(items) > 0 || !HasStatus(err) || apierrors.IsTimeout(err))
	if query.Cached && (order < 0 || isTruncated) {
		query.Cached = false
		return List(ctx, c, query, "", convert)
	} else if err != nil {
		return nil, "", err
	}
	return items, resourceVersion, nil
}

// ForEach calls visit for each object of query as it arrives, and returns the list's resourceVersion.
// With slim.ForCompaction, the object is valid only until visit returns.
func (c *Client) ForEach(ctx context.Context, query ListQuery, visit func(runtime.Object)) (resourceVersion string, err error) {
	if !query.BestEffort {
		return c.readPages(ctx, query, visit)
	}
	timeout := cmp.Or(query.IdleTimeout, defaultIdleTimeout)
	errIdle := fmt.Errorf("the list of %s delivered nothing for %s", query.Resource, timeout)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(timeout, func() { cancel(errIdle) })
	defer timer.Stop()
	resourceVersion, err = c.readPages(ctx, query, func(object runtime.Object) { timer.Reset(timeout); visit(object) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return resourceVersion, err
}

func (c *Client) readPages(ctx context.Context, query ListQuery, visit func(runtime.Object)) (resourceVersion string, err error) {
	options := metav1.ListOptions{Limit: firstPageSize}
	if query.Cached {
		options.ResourceVersion = "0" // Limit then applies only to a resource that has no watch cache
	}
	for {
		page, err := c.readPage(ctx, query, options, visit)
		if err != nil || page.Continue == "" {
			return page.ResourceVersion, err
		}
		options = metav1.ListOptions{Limit: min(2*options.Limit, maxPageSize), Continue: page.Continue}
	}
}

func (c *Client) readPage(ctx context.Context, query ListQuery, options metav1.ListOptions, visit func(runtime.Object)) (metav1.ListMeta, error) {
	request, err := c.newListRequest(query, options)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	if options.Continue != "" || query.Cached && query.Resource == model.Pods && query.Namespace == "" {
		ctx = withHTTP1(ctx)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	return slim.ForEachItem(body, query.Projection, query.newObject, visit)
}

// Watch starts a watch of query. Its objects are decoded with slim.ForCompaction.
func (c *Client) Watch(ctx context.Context, query ListQuery, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	request, err := c.newListRequest(query, options)
	if err != nil {
		return nil, err
	}
	body, err := request.Throttle(nil).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), slim.NewEventDecoder(body, query.newObject),
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

func (c *Client) newListRequest(query ListQuery, options metav1.ListOptions) (*rest.Request, error) {
	request, err := c.newRequest(http.MethodGet, query)
	if err != nil {
		return nil, err
	}
	options.LabelSelector, options.FieldSelector = query.Labels, query.Fields
	return request.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion), nil
}
