// Package access authenticates and authorizes bearer tokens with TokenReviews
// and SubjectAccessReviews, which it caches and rate-limits.
package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"
	authnv1 "k8s.io/api/authentication/v1"
	authzv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authnclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authzclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

const (
	// grantTTL bounds how long a revoked token or permission is accepted.
	grantTTL  = time.Minute
	denialTTL = 10 * time.Second
	cacheSize = 1024

	reviewsPerSecond = 5
	reviewBurst      = 20
	reviewTimeout    = 2 * time.Second
)

var errRateLimited = errors.New("too many tokens are being checked; try again shortly")

// Client creates reviews.
type Client struct {
	authnclient.TokenReviewsGetter
	authzclient.SubjectAccessReviewsGetter
}

// Connect returns a Client that uses httpClient.
func Connect(config *rest.Config, httpClient *http.Client) (c Client, err error) {
	if c.TokenReviewsGetter, err = authnclient.NewForConfigAndClient(config, httpClient); err == nil {
		c.SubjectAccessReviewsGetter, err = authzclient.NewForConfigAndClient(config, httpClient)
	}
	return c, err
}

// Reviewer authorizes callers with Kubernetes RBAC.
type Reviewer struct {
	client      Client
	users       *reviewCache[tokenHash, *authnv1.UserInfo]
	permissions *reviewCache[permissionKey, bool]
}

// tokenHash is the cache key of a token, which is never stored.
type tokenHash [sha256.Size]byte

type permissionKey struct {
	token tokenHash
	ref   model.Ref
}

// New returns a Reviewer with empty caches.
func New(client Client, localClock clock.PassiveClock) *Reviewer {
	return &Reviewer{client, newReviewCache[tokenHash, *authnv1.UserInfo](localClock), newReviewCache[permissionKey, bool](localClock)}
}

// MayRead reports whether token may get the workload or, if ref has no name,
// list its kind in its namespace. After an error the result is undetermined.
func (r *Reviewer) MayRead(ctx context.Context, token string, ref model.Ref) (bool, error) {
	id := tokenHash(sha256.Sum256([]byte(token)))
	user, err := r.users.get(ctx, id, func(ctx context.Context) (*authnv1.UserInfo, error) { return r.authenticate(ctx, token) })
	if user == nil {
		return false, err
	}
	return r.permissions.get(ctx, permissionKey{id, ref}, func(ctx context.Context) (bool, error) { return r.authorize(ctx, user, ref) })
}

// authenticate returns nil for an invalid token.
func (r *Reviewer) authenticate(ctx context.Context, token string) (*authnv1.UserInfo, error) {
	review, err := r.client.TokenReviews().
		Create(ctx, &authnv1.TokenReview{Spec: authnv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("reviewing a token: %w", err)
	}
	if !review.Status.Authenticated {
		return nil, nil
	}
	return &review.Status.User, nil
}

func (r *Reviewer) authorize(ctx context.Context, user *authnv1.UserInfo, ref model.Ref) (bool, error) {
	resource := apis.ResourceOf(ref.Kind)
	kind, err := apis.KindOf(resource)
	if err != nil {
		return false, err
	}
	attributes := &authzv1.ResourceAttributes{Verb: "get", Group: kind.Group, Resource: string(resource), Namespace: ref.Namespace, Name: ref.Name}
	if ref.Name == "" {
		attributes.Verb = "list"
	}
	spec := authzv1.SubjectAccessReviewSpec{
		ResourceAttributes: attributes, User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authzv1.ExtraValue{},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authzv1.ExtraValue(values)
	}
	review, err := r.client.SubjectAccessReviews().Create(ctx, &authzv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("reviewing access: %w", err)
	}
	return review.Status.Allowed, nil
}

// reviewCache caches the results of one kind of review; the zero V is a denial.
// Denials have their own cache, so that a flood of them cannot evict the grants.
type reviewCache[K, V comparable] struct {
	clock           clock.PassiveClock
	grants, denials *cache.LRUExpireCache
	limiter         *rate.Limiter
}

func newReviewCache[K, V comparable](localClock clock.PassiveClock) *reviewCache[K, V] {
	return &reviewCache[K, V]{
		clock:   localClock,
		grants:  cache.NewLRUExpireCacheWithClock(cacheSize, localClock),
		denials: cache.NewLRUExpireCacheWithClock(cacheSize, localClock),
		limiter: rate.NewLimiter(reviewsPerSecond, reviewBurst),
	}
}

func (c *reviewCache[K, V]) get(ctx context.Context, key K, review func(context.Context) (V, error)) (V, error) {
	var denial V
	if grant, found := c.grants.Get(key); found {
		return grant.(V), nil
	}
	if _, found := c.denials.Get(key); found {
		return denial, nil
	}
	if !c.limiter.AllowN(c.clock.Now(), 1) {
		return denial, errRateLimited
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	result, err := review(ctx)
	switch {
	case err != nil:
	case result == denial:
		c.denials.Add(key, result, denialTTL)
	default:
		c.grants.Add(key, result, grantTTL)
	}
	return result, err
}
