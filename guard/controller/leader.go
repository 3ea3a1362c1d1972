package controller

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// Leading reports whether this replica holds the Lease.
func (c *Controller) Leading() bool { return c.leading.Load() }

// RunLeaderElection competes for the Lease until ctx is cancelled, also after losing it.
// Every write has a precondition, so two concurrent leaders cannot abort twice.
func (c *Controller) RunLeaderElection(ctx context.Context, name types.NamespacedName, lease time.Duration) error {
	// A separate rate limiter, so that a burst of aborts cannot delay a renewal.
	config := rest.CopyConfig(c.client.Config)
	config.RateLimiter = nil
	leases, err := coordinationv1.NewForConfigAndClient(config, c.client.HTTP)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // the UUID is unique without it
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &loggingLock{log: c.log, Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
		}},
		LeaseDuration: lease, RenewDeadline: lease * 2 / 3, RetryPeriod: lease * 2 / 15, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: c.runAsLeader, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return fmt.Errorf("leader election: %w", err)
	}
	// A replica that has not synced must not take the Lease from one that has.
	select {
	case <-c.cache.Synced():
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		elector.Run(klog.NewContext(ctx, logr.Discard()))
	}
	return nil
}

// runAsLeader sets c.leading until ctx is cancelled.
func (c *Controller) runAsLeader(ctx context.Context) {
	c.leaderMu.Lock()
	defer c.leaderMu.Unlock()
	c.leading.Store(true)
	c.log.Info("leading")
	defer c.log.Info("no longer leading")
	defer c.leading.Store(false)
	for _, ref := range c.cache.Workloads("") {
		c.Enqueue(ref)
	}
	<-ctx.Done()
}

// loggingLock logs a permanent Lease error once, with its remedy. The elector would log it on every retry.
type loggingLock struct {
	resourcelock.Interface
	log  *slog.Logger
	once sync.Once
}

func (l *loggingLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	return record, raw, l.logOnce(err, apierrors.IsForbidden(err))
}

func (l *loggingLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Create(ctx, record)
	return l.logOnce(err, apierrors.IsForbidden(err) || apierrors.IsNotFound(err))
}

func (l *loggingLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	return l.logOnce(err, apierrors.IsForbidden(err))
}

func (l *loggingLock) logOnce(err error, permanent bool) error {
	if permanent {
		l.once.Do(func() {
			l.log.Error("cannot take the Lease, so nothing is written or aborted; grant get, create and update on it, or set --guard-namespace",
				"lease", l.Describe(), "error", err)
		})
	}
	return err
}
