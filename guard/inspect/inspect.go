// Package inspect reads what explain and preflight need in addition to a snapshot,
// with the caller's credentials. A forbidden read is recorded, and is not an error.
package inspect

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const concurrentReads = 16

// Inspector fills State, and issues each pod query at most once.
type Inspector struct {
	client *kube.Client
	// State must not be accessed during a read.
	State *fit.ClusterState

	mu     sync.Mutex
	denied sets.Set[string]
}

// New returns an Inspector with an empty State.
func New(client *kube.Client) *Inspector {
	return &Inspector{client: client, State: fit.NewClusterState(), denied: sets.New[string]()}
}

// Denied returns the descriptions of the reads that were forbidden or unavailable.
func (in *Inspector) Denied() []string { return sets.List(in.denied) }

func (in *Inspector) withLock(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
}

func (in *Inspector) addObject(object runtime.Object) { in.withLock(func() { in.State.Add(object) }) }

func (in *Inspector) isAbsent(ref fit.Ref) (absent bool) {
	in.withLock(func() { absent = in.State.Absent.Has(ref) })
	return absent
}

// handleReadError records description if err is Forbidden, and returns any error that prevents a result.
func (in *Inspector) handleReadError(err error, query kube.ListQuery, description string) (complete bool, _ error) {
	query.Optional = true
	switch query.ClassifyError(err) {
	case kube.OutcomeUnread:
		in.withLock(func() { in.denied.Insert(description) })
		return false, nil
	case kube.OutcomeFailed:
		return false, fmt.Errorf("cannot read %s: %w", description, in.client.AddRemedy(err, ""))
	default:
		return true, nil
	}
}

func (in *Inspector) listObjects(ctx context.Context, query kube.ListQuery, description string, visit func(runtime.Object)) (complete bool, _ error) {
	_, err := in.client.ForEach(ctx, query, visit)
	return in.handleReadError(err, query, description)
}

// getObject returns nil for a forbidden object, and for a missing one, which it adds to State.Absent.
func (in *Inspector) getObject(ctx context.Context, ref fit.Ref) (runtime.Object, error) {
	resource := apis.ResourceOf(ref.Kind)
	// A name that is not a valid path segment cannot exist.
	err := error(apierrors.NewNotFound(schema.GroupResource{}, ref.Name))
	var object runtime.Object
	if ref.Name != "" && len(rest.IsValidPathSegmentName(ref.Name)) == 0 {
		object, err = in.client.Get(ctx, resource, ref.Namespace, ref.Name)
	}
	switch {
	case err == nil:
		in.addObject(object)
		return object, nil
	case apierrors.IsNotFound(err):
		in.withLock(func() { in.State.Absent.Insert(ref) })
		return nil, nil
	default:
		_, err = in.handleReadError(err, kube.ListQuery{Resource: resource}, string(resource))
		return nil, err
	}
}

// runConcurrently calls read for each item, at most concurrentReads at a time.
func runConcurrently[T any](ctx context.Context, items []T, read func(context.Context, T) error) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentReads)
	for _, item := range items {
		reads.Go(func() error { return read(ctx, item) })
	}
	return reads.Wait()
}
