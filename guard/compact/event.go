package compact

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Event returns nil if diagnosis does not read e's reason. Recorders set either the legacy timestamps or eventTime and series.
func Event(e *corev1.Event) *model.Event {
	if !model.IsRelevantEventReason(e.Reason) {
		return nil
	}
	return event(e)
}

func event(e *corev1.Event) *model.Event {
	first := cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time, e.LastTimestamp.Time, e.CreationTimestamp.Time)
	last := cmp.Or(e.LastTimestamp.Time, first)
	if e.Series != nil && e.Series.LastObservedTime.After(last) {
		last = e.Series.LastObservedTime.Time
	}
	_, container, _ := strings.Cut(strings.TrimSuffix(e.InvolvedObject.FieldPath, "}"), "{")
	return &model.Event{
		Reason: e.Reason, Message: extractEventMessage(e), Container: container,
		Source: cmp.Or(e.Source.Component, e.ReportingController),
		First:  first.Truncate(time.Second), Last: last.Truncate(time.Second),
	}
}

// extractEventMessage omits a program's output, commands and URLs, which may be confidential.
func extractEventMessage(e *corev1.Event) string {
	switch e.Reason {
	case model.EventUnhealthy:
		return summarizeProbeFailure((&model.Event{Message: e.Message}).Text())
	case model.EventFailedHook:
		return "PostStartHook failed"
	}
	return removeCommand(e.Message)
}

var (
	probeResult = regexp.MustCompile(`^\w+ probe (failed|errored|warning)`)
	// probeCommand matches the quoted command of an exec probe, which must not match probeErrors.
	probeCommand = regexp.MustCompile(`(command|exec:) "(?:[^"\\]|\\.)*"`)
	// probeErrors match the errors of the kubelet and the runtime. Each pattern also matches its summary, which a snapshot file stores.
	probeErrors = []struct {
		pattern *regexp.Regexp
		summary string
	}{
		{regexp.MustCompile(`^: (HTTP probe failed with statuscode: \d+)`), "$1"},
		{regexp.MustCompile(`OCI runtime exec failed.*(executable file not found|no such file or directory)|^: the command does not exist$`), "the command does not exist"},
		{regexp.MustCompile(`does not implement the grpc health protocol|code = NotFound desc = unknown service|^: the gRPC service does not exist$`), "the gRPC service does not exist"},
		{regexp.MustCompile(`^: (Get "|dial tcp ).*connection refused$|^: connection refused$`), "connection refused"},
		{regexp.MustCompile(`HTTP response to HTTPS client|^: it does not speak TLS$`), "it does not speak TLS"},
		{regexp.MustCompile(`responded with "NOT_SERVING"|^: it is not serving$`), "it is not serving"},
		{regexp.MustCompile(`Client\.Timeout exceeded|i/o timeout$|timed out after|^: timeout: |^: it times out$`), "it times out"},
	}
)

func summarizeProbeFailure(message string) string {
	result := probeResult.FindString(message)
	rest := probeCommand.ReplaceAllString(message[len(result):], `$1 ""`)
	for _, row := range probeErrors {
		if match := row.pattern.FindStringSubmatchIndex(rest); match != nil && result != "" {
			return result + ": " + string(row.pattern.ExpandString(nil, row.summary, rest, match))
		}
	}
	return result
}

var execCommand = regexp.MustCompile(`exec: \\?"[^"]*"(: stat \S+)?`)

func removeCommand(message string) string {
	return execCommand.ReplaceAllString(message, "exec: the command")
}
