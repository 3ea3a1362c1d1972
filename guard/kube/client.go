// Package kube is the API server client: requests, the server's clock, list queries and error messages.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

// Reads and writes share one rate limit. An abort takes four requests, so one burst covers 100 aborts.
// The controller's worker count bounds the concurrent requests, so a slow server lowers the rate.
const (
	requestsPerSecond = 400
	requestBurst      = 400
)

// Client is a client of one API server.
type Client struct {
	// Core is the only typed client, because the full clientset adds megabytes to the binary.
	Core  corev1client.CoreV1Interface
	Clock *Clock
	// Config and HTTP are for creating clients of other APIs on the same connection.
	Config *rest.Config
	HTTP   *http.Client

	byVersion map[schema.GroupVersion]rest.Interface
	dialer    *connrotation.Dialer
}

// Connect creates a Client without sending a request.
func Connect(config *rest.Config, local clock.PassiveClock) (*Client, error) {
	c := &Client{
		Clock:  &Clock{local: local, started: local.Now()},
		Config: rest.CopyConfig(config),
		dialer: connrotation.NewDialer((&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext),
	}
	c.Config.Dial = c.dialer.DialContext
	c.Config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst)
	c.Config.WrapTransport = transport.Wrappers(limitReceiveBuffer, c.Config.WrapTransport)
	c.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &dateTransport{next, c.Clock} })
	var err error
	if c.HTTP, err = newHTTPClient(c.Config); err == nil {
		err = c.createRESTClients()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return c, nil
}

// WithRateLimit returns a client on the same connection with a separate rate limit of perSecond.
func (c *Client) WithRateLimit(perSecond int) (*Client, error) {
	other := *c
	other.Config = rest.CopyConfig(c.Config)
	other.Config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(float32(perSecond), perSecond)
	return &other, other.createRESTClients()
}

func (c *Client) createRESTClients() (err error) {
	builtIn := rest.CopyConfig(c.Config)
	builtIn.ContentType = runtime.ContentTypeProtobuf
	if c.Core, err = corev1client.NewForConfigAndClient(builtIn, c.HTTP); err != nil {
		return err
	}
	c.byVersion = map[schema.GroupVersion]rest.Interface{}
	for _, version := range apis.GroupVersions {
		config := rest.CopyConfig(c.Config)
		if apis.IsBuiltIn(version) {
			config = rest.CopyConfig(builtIn)
		}
		config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/apis", &version, apis.Codecs.WithoutConversion()
		if version.Group == corev1.GroupName {
			config.APIPath = "/api"
		}
		if c.byVersion[version], err = rest.RESTClientForConfigAndClient(config, c.HTTP); err != nil {
			return err
		}
	}
	return nil
}

// newRequest builds a request for query.Resource, scoped to query.Namespace unless that is empty.
func (c *Client) newRequest(verb string, query ListQuery) (*rest.Request, error) {
	kind, err := apis.KindOf(query.Resource)
	if err != nil {
		return nil, err
	}
	kind.Version = cmp.Or(query.Version, kind.Version)
	return c.byVersion[kind.GroupVersion()].Verb(verb).NamespaceIfScoped(query.Namespace, query.Namespace != "").Resource(string(query.Resource)), nil
}

const acceptMetadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// Exists requests only the object's metadata, so that a Secret's data is never transferred.
func (c *Client) Exists(ctx context.Context, resource model.Resource, namespace, name string) (bool, error) {
	request, err := c.newRequest(http.MethodGet, ListQuery{Resource: resource, Namespace: namespace})
	if err == nil {
		err = request.Name(name).SetHeader("Accept", acceptMetadataOnly).Do(ctx).Error()
	}
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, resource model.Resource, namespace, name string) (runtime.Object, error) {
	request, err := c.newRequest(http.MethodGet, ListQuery{Resource: resource, Namespace: namespace})
	if err != nil {
		return nil, err
	}
	result := request.Name(name).Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return nil, result.Error() // unlike err, it has the message of the Status body
	}
	object := apis.New(resource)
	if err := new(slim.Decoder).Decode(body, object); err != nil {
		return nil, err
	}
	return object, nil
}

// Create creates object.
func (c *Client) Create(ctx context.Context, resource model.Resource, namespace string, object runtime.Object) error {
	request, err := c.newRequest(http.MethodPost, ListQuery{Resource: resource, Namespace: namespace})
	if err != nil {
		return err
	}
	return request.Param("fieldManager", model.Guard).Body(object).Do(ctx).Error()
}

// Delete deletes an object, and ignores NotFound.
func (c *Client) Delete(ctx context.Context, resource model.Resource, namespace, name string) error {
	request, err := c.newRequest(http.MethodDelete, ListQuery{Resource: resource, Namespace: namespace})
	if err == nil {
		err = request.Name(name).Do(ctx).Error()
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Disconnect closes every connection. One that was dropped without a TCP reset would otherwise block its watches for minutes.
func (c *Client) Disconnect() { c.dialer.CloseAll() }
