// Package metrics exports Prometheus metrics. Cardinality is bounded: each label value is from
// a fixed list, a namespace, or the name of a workload that currently has a fault.
package metrics

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/controller"
)

const prefix = "rollout_guard_"

// Counters implements the Observers of the verdict cache and the controller.
type Counters struct {
	evaluations                                    prometheus.Counter
	stalls, recovered, aborts, withheld, responses *prometheus.CounterVec
	retries, apiRequests                           *prometheus.CounterVec
	timeToVerdict                                  *prometheus.HistogramVec
}

// NewCounters registers the counters.
func NewCounters(registry prometheus.Registerer, version string) *Counters {
	factory := promauto.With(registry)
	newCounter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	factory.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	c := &Counters{
		evaluations: newCounter("judgements_total", "Workload evaluations.").WithLabelValues(),
		stalls:      newCounter("stalls_total", "Updates that stalled.", "cause"),
		recovered:   newCounter("stalls_recovered_total", "Stalled revisions whose pods became ready.", "cause"),
		aborts:      newCounter("aborts_total", "Updates aborted for a stall, as counted by the leader.", "namespace", "cause", "via"),
		retries:     newCounter("retries_total", "Aborts that the guard has retried, as counted by the leader.", "cause"),
		withheld:    newCounter("aborts_withheld_total", "Stalls at which the abort was withheld.", "reason"),
		responses:   newCounter("verdict_requests_total", "Responses of /verdict.", "status"),
		apiRequests: newCounter("api_requests_total", "Requests to the API server.", "method"),
		timeToVerdict: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "time_to_verdict_seconds", Help: "From the start of a fault to its stall.",
			Buckets: []float64{5, 10, 16, 20, 30, 61, 90, 121, 181, 300, 601, 1200},
		}, []string{"outlook"}),
	}
	// increase() cannot see a series whose first sample is 1, and stalls are rare.
	for _, cause := range diagnose.AllCauses {
		c.stalls.WithLabelValues(string(cause))
		c.recovered.WithLabelValues(string(cause))
		c.retries.WithLabelValues(string(cause))
		for _, via := range []controller.Via{controller.ViaMetric, controller.ViaDirect, controller.ViaFollowThrough} {
			c.aborts.WithLabelValues("", string(cause), string(via))
		}
	}
	for _, reason := range slices.Collect(maps.Keys(message.WithheldExplanations)) {
		c.withheld.WithLabelValues(string(reason))
	}
	for _, status := range analysis.Statuses {
		c.responses.WithLabelValues(string(status))
	}
	return c
}

// ObserveEvaluation counts an evaluation. If v may lead to an abort, it creates the namespace's abort series at 0.
func (c *Counters) ObserveEvaluation(v analysis.Verdict) {
	c.evaluations.Inc()
	switch {
	case v.Status != analysis.Waiting:
	case v.Enforcement == action.ByGuard:
		c.aborts.WithLabelValues(v.Namespace, string(v.Cause), string(controller.ViaDirect))
	case v.Enforcement == action.ByMetric:
		c.aborts.WithLabelValues(v.Namespace, string(v.Cause), string(controller.ViaMetric))
	}
}

// ObserveStall counts a stall.
func (c *Counters) ObserveStall(v analysis.Verdict, faultDuration time.Duration) {
	c.stalls.WithLabelValues(string(v.Cause)).Inc()
	c.timeToVerdict.WithLabelValues(string(v.Outlook)).Observe(faultDuration.Seconds())
	if v.AbortWithheld != "" {
		c.withheld.WithLabelValues(string(v.AbortWithheld)).Inc()
	}
}

// ObserveRecovery counts a stalled revision whose pods became ready.
func (c *Counters) ObserveRecovery(cause model.Cause) {
	c.recovered.WithLabelValues(string(cause)).Inc()
}

// ObserveAbort counts an abort.
func (c *Counters) ObserveAbort(v analysis.Verdict, via controller.Via) {
	c.aborts.WithLabelValues(v.Namespace, string(v.Cause), string(via)).Inc()
}

// ObserveRetry counts a retry.
func (c *Counters) ObserveRetry(cause model.Cause) { c.retries.WithLabelValues(string(cause)).Inc() }

// ObserveResponse counts a response of /verdict.
func (c *Counters) ObserveResponse(status analysis.Status) {
	c.responses.WithLabelValues(string(status)).Inc()
}

// CountRequests wraps the transport to the API server.
func (c *Counters) CountRequests(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(c.apiRequests, next)
}
