package watch

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const pollInterval = 5 * time.Second

// retryBackoff is shorter than client-go's, because verdicts are unknown until a retry succeeds.
var retryBackoff = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 8 * time.Second}

// stream copies the objects of one query into the inventory. It runs a client-go reflector,
// which unlike an informer keeps no copy of the objects.
type stream struct {
	kube.ListQuery
	// polledName is set for a single object that is polled instead of watched.
	polledName string
	watcher    *Watcher
	source     inventory.Source

	state         streamState
	syncingSince  time.Time
	isErrorLogged bool
}

func (s *stream) run(ctx context.Context) {
	if s.polledName != "" {
		wait.UntilWithContext(ctx, s.poll, pollInterval)
		return
	}
	// setState logs each error once, so the reflector's log is discarded.
	ctx = klog.NewContext(ctx, logr.Discard())
	reflector := cache.NewReflectorWithOptions(
		listThenWatch{&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}},
		nil, store{s}, cache.ReflectorOptions{Name: string(s.Resource), Backoff: new(retryBackoff)})
	_ = retryBackoff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		if err := reflector.ListAndWatchWithContext(ctx); ctx.Err() == nil {
			s.handleError(err)
		}
		return false, nil
	})
}

// listThenWatch disables WatchList, which flushes each initial object separately and costs client and server more than a list.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// list compacts each object as it arrives, since the reflector holds all items until the list ends.
func (s *stream) list(ctx context.Context, options metav1.ListOptions) (_ runtime.Object, err error) {
	query, inv, list := s.ListQuery, s.watcher.inventory, &internalversion.List{}
	// An empty resourceVersion requests a consistent list. Otherwise the watch delivers what the watch cache lacks.
	query.Cached = options.ResourceVersion != ""
	list.Items, list.ResourceVersion, err = kube.List(ctx, s.watcher.client, query, options.ResourceVersion, func(object runtime.Object) runtime.Object {
		return inv.Deduplicate(inv.Compact(object))
	})
	return list, err
}

// watch records the errors that the reflector retries without returning them.
func (s *stream) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	requestCtx, cancel := context.WithCancel(ctx)
	// The API server ends a watch after TimeoutSeconds. This timer ends one that hangs.
	timer := time.AfterFunc(time.Duration(*options.TimeoutSeconds)*time.Second+contactTimeout, cancel)
	if s.BestEffort {
		s.setState(syncing, nil) // so that a request without a response makes it unavailable
	}
	events, err := s.watcher.client.Watch(requestCtx, s.ListQuery, options)
	if err == nil {
		s.setState(inSync, nil)
		return events, nil
	}
	timer.Stop()
	if cancel(); ctx.Err() == nil {
		s.handleError(err)
	}
	return nil, err
}

func (s *stream) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	switch object, err := s.watcher.client.Get(ctx, s.Resource, "", s.polledName); {
	case err == nil:
		s.replace([]inventory.Entry{s.watcher.inventory.Compact(object)})
	case apierrors.IsNotFound(err):
		s.replace(nil)
	case !errors.Is(err, context.Canceled):
		s.handleError(err)
	}
}

func (s *stream) replace(entries []inventory.Entry) {
	s.watcher.inventory.Replace(s.source, entries)
	s.setState(inSync, nil)
}

// store adapts the inventory to the reflector, whose interface is untyped.
type store struct{ *stream }

func (s store) compact(object any) inventory.Entry {
	return s.watcher.inventory.Compact(object.(runtime.Object))
}

func (s store) Add(object any) error { return s.Update(object) }

func (s store) Update(object any) error {
	s.watcher.inventory.Put(s.source, s.compact(object))
	return nil
}

func (s store) Delete(object any) error {
	s.watcher.inventory.Remove(s.compact(object))
	return nil
}

func (s store) Replace(objects []any, _ string) error {
	entries := make([]inventory.Entry, len(objects))
	for i, object := range objects {
		entries[i] = s.compact(object)
	}
	s.replace(entries)
	return nil
}

func (store) Resync() error { return nil }
