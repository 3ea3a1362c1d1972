package scale

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/bench/population"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// exitStalled is the exit code of a command that finds the stalled Rollout.
const exitStalled = 1

type commandResults struct{ checkOne, checkAll, explain, explainAll, waitFile, preflight commandResult }

// commandResult is the median of startRounds runs of a command.
type commandResult struct {
	timedUsage
	// clusterListCount is the number of cluster-wide pod list requests per run.
	clusterListCount float64
}

func (b bench) runCommands() commandResults {
	namespace, name := population.RolloutName(stalledRolloutIndex)
	manifestPath := b.writeManifest()
	return commandResults{
		waitFile:   b.measureCommand(0, "wait", "-f", manifestPath),
		preflight:  b.measureCommand(0, "preflight", "-f", manifestPath),
		checkOne:   b.measureCommand(exitStalled, "check", name, "-n", namespace),
		checkAll:   b.measureCommand(exitStalled, "check", "-A"),
		explain:    b.measureCommand(exitStalled, "explain", name, "-n", namespace),
		explainAll: b.measureCommand(exitStalled, "explain", "-A"),
	}
}

// computeManifestSize returns the number of Rollouts in the manifest: one per 250 pods in the cluster.
func computeManifestSize(pods int) int { return pods / 250 }

// writeManifest writes computeManifestSize healthy Rollouts to one file and returns its path.
func (b bench) writeManifest() string {
	var manifest []byte
	for i := range computeManifestSize(b.Nodes * podsPerNode) {
		namespace, name := population.RolloutName(stalledRolloutIndex + 1 + i)
		rollout, err := b.Cluster.Rollouts.ArgoprojV1alpha1().Rollouts(namespace).Get(b.Context(), name, metav1.GetOptions{})
		scenario.Must(b, err)
		// No controller creates the default ServiceAccount, and a pod dry run would wait for it.
		scenario.Must(b, b.Apply(b.Context(), namespace, &corev1.ServiceAccount{Name: "default"}))
		document, err := cluster.Encode(rollout)
		scenario.Must(b, err)
		manifest = append(manifest, document...)
	}
	path := filepath.Join(b.Dir, "manifest.json")
	scenario.Must(b, os.WriteFile(path, manifest, 0o600))
	return path
}

func (b bench) measureCommand(status int, args ...string) commandResult {
	before := b.countClusterPodLists()
	runs := make([]timedUsage, startRounds)
	for i := range runs {
		runs[i] = b.runCommandOnce(status, args)
	}
	c := commandResult{computeMedianUsage(runs), (b.countClusterPodLists() - before) / startRounds}
	log.Printf("%s: %s, %s", strings.Join(args, " "), measure.FormatDuration(c.duration), c.Peak)
	return c
}

// runCommandOnce samples peak memory while the command runs, because the value that the kernel reports
// at exit is never below the parent process's.
func (b bench) runCommandOnce(status int, args []string) (run timedUsage) {
	cmd, err := guard.NewCommand(b.Context(), b.Kubeconfig, args...)
	scenario.Must(b, err)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	startedAt := time.Now()
	scenario.Must(b, cmd.Start())
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for samples := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-samples:
			if usage, err := measure.ReadUsage(cmd.Process.Pid); err == nil {
				run.Peak = max(run.Peak, usage.Peak)
			}
		case err := <-exited:
			run.duration = time.Since(startedAt)
			if cmd.ProcessState.ExitCode() != status {
				b.Fatalf("%s did not exit with %d (%v): %s", args, status, err, &stderr)
			}
			return run
		}
	}
}

// countClusterPodLists reads the number of cluster-wide pod list requests from the API server's
// metrics.
func (b bench) countClusterPodLists() (lists float64) {
	metrics, err := b.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	scenario.Must(b, err)
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="pods",scope="cluster",subresource="",verb="LIST"`) {
			count, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			scenario.Must(b, err)
			lists += count
		}
	}
	return lists
}
