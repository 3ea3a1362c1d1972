package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// pingTimeout is also how long a command waits for an unresponsive cluster.
const pingTimeout = 8 * time.Second

// Ping requests /version, which also sets the clock. Of the API server's error statuses it returns
// only 401 and 404, which mean a wrong kubeconfig; any other shows that the server is up.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	// The client's own rate limit must not cause a timeout.
	err := c.Core.RESTClient().Get().AbsPath("/version").SetHeader("Accept", "application/json").Throttle(nil).MaxRetries(0).Do(ctx).Error()
	if HasStatus(err) && !apierrors.IsUnauthorized(err) && !apierrors.IsNotFound(err) {
		return nil
	}
	return c.AddRemedy(err, "")
}

// HasStatus reports whether err is an HTTP response from the API server. A 502, 503 or 504 without a Status body is a proxy's.
func HasStatus(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (status.ErrStatus.Code < http.StatusBadGateway || !apierrors.IsUnexpectedServerError(err))
}

// AddRemedy adds a remedy to an error from reading resource.
func (c *Client) AddRemedy(err error, resource model.Resource) error {
	var unreachable *url.Error
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s rejects the credentials; log in again, or check --kubeconfig and --context: %w", c.Config.Host, err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; grant get, list and watch on %s", err, resource)
	case resource == model.Rollouts && IsNotServed(err):
		return fmt.Errorf("this cluster has no Rollout CRD; install Argo Rollouts, or name another kind as KIND/NAME, such as deployment/NAME: %w", err)
	case errors.As(err, &unreachable):
		return fmt.Errorf("cannot reach the cluster at %s; check --kubeconfig and --context: %w", c.Config.Host, unreachable.Err)
	}
	return err
}

// IsNotServed reports whether err is a NotFound error for a resource, as opposed to an object.
func IsNotServed(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) &&
		(apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == "")
}
