package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/access"
	"github.com/rollout-guard/rollout-guard/guard/controller"
	"github.com/rollout-guard/rollout-guard/guard/inventory"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/metrics"
	"github.com/rollout-guard/rollout-guard/guard/reports"
	"github.com/rollout-guard/rollout-guard/guard/source/live"
	"github.com/rollout-guard/rollout-guard/guard/source/watch"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
	"github.com/rollout-guard/rollout-guard/server"
)

const (
	// maxScrapes bounds the work that anonymous callers of /metrics can cause.
	maxScrapes = 4
	// lowPriorityQPS is the rate limit for Events and reports, which is separate from that for aborts.
	lowPriorityQPS = 50
)

// serve constructs the components and runs them until ctx is cancelled.
func (f *serveFlags) serve(ctx context.Context, log *slog.Logger) error {
	klog.SetSlogLogger(log)
	// Little of each decoded object stays live, so a lower GOGC costs little CPU and cuts peak memory by a quarter.
	if _, set := os.LookupEnv("GOGC"); !set {
		debug.SetGCPercent(40)
	}
	registry := prometheus.NewRegistry()
	counters := metrics.NewCounters(registry, buildVersion())
	client, err := f.kube.connect(ctx, func(config *rest.Config) {
		config.Wrap(counters.CountRequests)
		// Within a cluster, compression costs more CPU than it saves in transfer time.
		config.DisableCompression = true
	})
	if err == nil && f.scope.GuardNamespace == "" {
		f.scope.GuardNamespace, err = f.kube.namespace()
	}
	if err != nil {
		return err
	}
	localListener, err := openListener(ctx, "--listen", f.listen)
	if err != nil {
		return err
	}
	defer localListener.Close()
	clusterListener, err := f.openClusterListener(ctx)
	if err != nil {
		return err
	}

	for kind, watched := range f.watched {
		if !*watched {
			f.scope.Skipped = append(f.scope.Skipped, kind)
		}
	}
	inv := inventory.New(f.scope.GuardNamespace)
	watcher := watch.New(client, inv, f.scope, localClock, log)
	verdicts := verdictcache.New(verdictcache.Config{
		Inventory: inv, Watcher: watcher, Observer: counters, Policy: f.policy, Clock: client.Clock, Log: log,
		Reader: live.Reader{Client: client, GuardNamespace: f.scope.GuardNamespace, Policy: f.policy, Shared: &live.SharedReads{}},
	})
	lowPriorityClient, err := client.WithRateLimit(lowPriorityQPS)
	if err != nil {
		return err
	}
	ctrl := controller.New(verdicts, client, lowPriorityClient, counters)
	reporter := reports.NewReconciler(reports.Config{
		Client: lowPriorityClient, Cache: verdicts, Leading: ctrl.Leading, ShouldDefer: ctrl.ShouldDefer, Policy: f.policy, SaveLogs: f.saveLogs, Log: log,
		Namespaces: f.scope.Namespaces, GuardNamespace: f.scope.GuardNamespace,
	})
	verdicts.OnStall = reporter.RecordStall
	registry.MustRegister(
		metrics.StateCollector{Cache: verdicts, Watcher: watcher, Controller: ctrl},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reviews, err := access.Connect(client.Config, client.HTTP)
	if err != nil {
		return err
	}
	httpServer := &server.Server{
		Kinds: kinds.Names(), Verdicts: verdicts, Reports: reporter.ListCached, Authorizer: access.New(reviews, localClock), OnVerdictServed: counters.ObserveResponse, Log: log,
		// A gzip writer allocates far more than the size of the response.
		Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, DisableCompression: true}),
	}

	log.Info("serving", "version", buildVersion(), "listen", localListener.Addr().String(), "clusterListen", f.clusterListen,
		"cluster", safetext.Redact(client.Config.Host), "guardNamespace", f.scope.GuardNamespace, "defaultMode", f.policy.Mode)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { watcher.Run(ctx); return nil })
	group.Go(func() error { verdicts.Run(ctx, ctrl.Enqueue, reporter.RecordVerdict); return nil })
	group.Go(func() error { reporter.Run(ctx); return nil })
	group.Go(func() error { ctrl.Run(ctx); return nil })
	group.Go(func() error { return ctrl.RunLeaderElection(ctx, f.leaseName(), f.lease) })
	group.Go(func() error { return server.Serve(ctx, localListener, httpServer.LocalHandler(), log) })
	if clusterListener != nil {
		group.Go(func() error { return server.Serve(ctx, clusterListener, httpServer.ClusterHandler(), log) })
	}
	return group.Wait()
}
