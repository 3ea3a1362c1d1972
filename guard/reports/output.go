package reports

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const (
	logLines                                        = 20
	logBytes                                        = 64 << 10
	logTimeout                                      = 5 * time.Second
	maxTerminationMessages, terminationMessageLines = 3, 10
)

type containerRun struct {
	pod, container string
	// previous is set if the container has restarted since.
	previous bool
	// ended is zero while the container runs.
	ended time.Time
}

func isApplicationFailure(cause model.Cause) bool {
	return slices.Contains([]model.Cause{diagnose.CrashLoop, diagnose.OOMKilled, diagnose.NotReady, diagnose.ProgressDeadlineExceeded, diagnose.JobFailed}, cause)
}

// findFailedRun returns the run whose output may explain v; the zero value if there is none.
func findFailedRun(v analysis.Verdict, s *model.Snapshot) (last containerRun) {
	g := v.Group(s)
	if g == nil || !isApplicationFailure(v.Cause) {
		return last
	}
	var unready containerRun
	for _, pod := range model.SortedPods(g.Pods, func(pod *model.Pod) bool { return pod.HasRun && !pod.Terminating }) {
		for _, c := range pod.Containers {
			// Skip a sidecar that exited with code 0.
			if c.Last != nil && c.Last.Finished.After(last.ended) && (c.Last.ExitCode != 0 || len(pod.Containers) == 1) {
				last = containerRun{pod.Name, c.Name, !c.RunningSince.IsZero(), c.Last.Finished}
			}
		}
		if pod.Termination != nil && v.Cause == diagnose.JobFailed && pod.Termination.At.After(last.ended) {
			last = containerRun{pod: pod.Name, ended: pod.Termination.At}
		}
		if pod.Unready != nil && pod.Unready.FirstRun && unready.pod == "" {
			unready = containerRun{pod: pod.Name, container: pod.Unready.Container}
		}
	}
	if last.pod == "" || v.Cause == diagnose.NotReady {
		return unready
	}
	return last
}

// LogTail retains the last output of a failing revision, which an abort deletes with its pods.
type LogTail struct {
	// Output is nil if there is none. It is replaced, never modified.
	Output *report.Output
	// Err is the error of the last read.
	Err error

	hash    string
	lastRun containerRun
}

// Update reads the log if a container has exited since the last call, or v is stalled.
func (t *LogTail) Update(ctx context.Context, client *kube.Client, v analysis.Verdict, s *model.Snapshot) {
	if v.Status != analysis.Unknown && v.Hash != t.hash {
		*t = LogTail{hash: v.Hash}
	}
	failed := findFailedRun(v, s)
	if failed.pod == "" || failed == t.lastRun && (v.Status != analysis.Stalled || t.Err == nil && !failed.ended.IsZero()) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	log, err := readMaskedLog(ctx, client, v.Namespace, failed)
	t.lastRun, t.Err = failed, err
	// The kubelet answers 200 for a container that has been removed.
	if log != "" && !strings.HasPrefix(log, "unable to retrieve container logs") {
		t.Output = &report.Output{Pod: failed.pod, Container: failed.container, Log: safetext.SanitizeLines(log, logLines)}
	}
}

// readMaskedLog masks the pod's literal env values. It returns no log if it cannot read the pod.
func readMaskedLog(ctx context.Context, client *kube.Client, namespace string, failed containerRun) (string, error) {
	pods := client.Core.Pods(namespace)
	log, err := pods.GetLogs(failed.pod, &corev1.PodLogOptions{
		Container: failed.container, Previous: failed.previous, TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes)),
	}).Do(ctx).Raw()
	if err != nil {
		return "", err
	}
	pod, err := pods.Get(ctx, failed.pod, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return compact.NewEnvMasker(&pod.Spec).Mask(string(log)), nil
}

// listTerminationMessages returns up to maxTerminationMessages distinct messages of the pods of g.
func listTerminationMessages(g *model.PodGroup, getMessages func(*model.Pod) []string) (messages []string) {
	for _, pod := range model.SortedPods(g.Pods, func(*model.Pod) bool { return true }) {
		for _, message := range getMessages(pod) {
			if message = strings.Join(safetext.SanitizeLines(message, terminationMessageLines), "\n"); !slices.Contains(messages, message) {
				messages = append(messages, message)
			}
			if len(messages) == maxTerminationMessages {
				return messages
			}
		}
	}
	return messages
}
