package reports

import (
	"context"
	"sync"
	"time"

	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// listCacheTTL limits the requests that the page causes, since it polls every few seconds.
const listCacheTTL = 5 * time.Second

// listCache holds the last result of ListCached.
type listCache struct {
	mu                sync.Mutex
	namespace, labels string
	reports           []*report.StallReport
}

// ListCached is List within the watched namespaces, cached for listCacheTTL. The caller must not modify the result.
func (rc *Reconciler) ListCached(ctx context.Context, namespace, labels string) ([]*report.StallReport, error) {
	last := &rc.listCache
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.reports != nil && last.namespace == namespace && last.labels == labels {
		return last.reports, nil
	}
	all, err := rc.list(ctx, namespace, labels)
	if err != nil {
		return nil, ExplainError(rc.Client, err)
	}
	last.namespace, last.labels, last.reports = namespace, labels, all
	time.AfterFunc(listCacheTTL, func() {
		last.mu.Lock()
		defer last.mu.Unlock()
		last.reports = nil
	})
	return all, nil
}

// list reads all watched namespaces if namespace is empty.
func (rc *Reconciler) list(ctx context.Context, namespace, labels string) (all []*report.StallReport, _ error) {
	namespaces := rc.Namespaces
	if namespace != "" || len(namespaces) == 0 {
		namespaces = []string{namespace}
	}
	for _, namespace := range namespaces {
		listed, err := List(ctx, rc.Client, namespace, labels)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	sortNewestFirst(all)
	return all, nil
}
