package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

func newGaugeDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

var (
	workloads = newGaugeDesc("workloads", "Workloads by status.", "kind", "status")
	status    = newGaugeDesc("workload_status", "1 for each workload that is waiting or stalled.",
		"namespace", "kind", "name", "status", "cause", "outlook", "abort_withheld")
	faultStart = newGaugeDesc("workload_fault_start_timestamp_seconds", "When a workload's fault began.", "namespace", "kind", "name", "cause")
	weight     = newGaugeDesc("workload_aborted_canary_weight", "Percent of traffic that an aborted canary still takes.", "namespace", "name")
	paused     = newGaugeDesc("workload_paused", "1 for each Deployment that the guard has paused.", "namespace", "name")
	unanswered = newGaugeDesc("workload_unanswered", "1 for each Rollout whose analysis cannot reach the guard.", "namespace", "name")
	shared     = newGaugeDesc("shared_fault_workloads", "Workloads that one dependency fails, through no change of theirs.", "dependency", "name")
	watchUp    = newGaugeDesc("watch_up", "0 while a watch is broken, which makes verdicts unknown.", "resource")
	serverUp   = newGaugeDesc("api_server_up", "1 while the API server answers.")
	stuck      = newGaugeDesc("stuck_workloads", "Workloads whose verdict cannot be confirmed or written.")
	leader     = newGaugeDesc("leader", "1 on the replica that writes.")
)

// StateCollector reads the current state at each scrape, so no series outlives its workload.
type StateCollector struct {
	Cache interface {
		Workloads(namespace string) []model.Ref
		Current(model.Ref) (analysis.Verdict, bool)
		Get(model.Ref) (verdictcache.CachedVerdict, bool)
	}
	Watcher interface {
		Health() map[model.Resource]bool
		IsServerReachable() bool
	}
	Controller interface {
		Leading() bool
		StuckCount() int
	}
}

// Describe implements prometheus.Collector.
func (StateCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{workloads, status, faultStart, weight, paused, unanswered, shared, watchUp, serverUp, stuck, leader} {
		descriptions <- d
	}
}

// Collect implements prometheus.Collector.
func (s StateCollector) Collect(metrics chan<- prometheus.Metric) {
	emit := func(d *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	counts := map[model.Kind]map[analysis.Status]float64{}
	for _, kind := range kinds.Names() {
		counts[kind] = map[analysis.Status]float64{}
	}
	affectedCounts := map[model.Dependency]float64{}
	for _, ref := range s.Cache.Workloads("") {
		v, found := s.Cache.Current(ref)
		if !found {
			continue
		}
		if v.SharedFault.Kind != "" {
			affectedCounts[v.SharedFault]++
		}
		counts[v.Kind][v.Status]++
		if v.Cause != "" {
			emit(status, 1, v.Namespace, string(v.Kind), v.Name, string(v.Status), string(v.Cause), string(v.Outlook), string(v.AbortWithheld))
		}
		if !v.Since.IsZero() {
			emit(faultStart, float64(v.Since.Unix()), v.Namespace, string(v.Kind), v.Name, string(v.Cause))
		}
		cached, found := s.Cache.Get(v.Ref)
		if cached.Unanswered {
			emit(unanswered, 1, v.Namespace, v.Name)
		}
		switch {
		case !found || !cached.Workload.Aborted:
		case cached.Workload.Traits.PausedByGuard:
			emit(paused, 1, v.Namespace, v.Name)
		case cached.Workload.CanaryWeight > 0:
			emit(weight, float64(cached.Workload.CanaryWeight), v.Namespace, v.Name)
		}
	}
	for dependency, count := range affectedCounts {
		emit(shared, count, string(dependency.Kind), safetext.SanitizeShellWord(dependency.Name))
	}
	for kind, byStatus := range counts {
		for _, verdictStatus := range analysis.Statuses {
			emit(workloads, byStatus[verdictStatus], string(kind), string(verdictStatus))
		}
	}
	for resource, up := range s.Watcher.Health() {
		emit(watchUp, boolToFloat(up), string(resource))
	}
	emit(serverUp, boolToFloat(s.Watcher.IsServerReachable()))
	emit(stuck, float64(s.Controller.StuckCount()))
	emit(leader, boolToFloat(s.Controller.Leading()))
}

func boolToFloat(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
