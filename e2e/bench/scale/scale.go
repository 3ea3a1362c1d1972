// Package scale measures the guard's resource usage and latency on large clusters.
package scale

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/bench/measure"
	"github.com/rollout-guard/rollout-guard/e2e/bench/population"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

// podsPerNode is the ratio at Kubernetes' limit of 150,000 pods on 5,000 nodes.
// It leaves two of a node's 32 CPUs free.
const podsPerNode = 30

// stalledRolloutIndex identifies the only stalled Rollout. Its canary would fit an empty node but fits
// no existing one, the case in which explain reads the most.
const stalledRolloutIndex = 0

// bench is a cluster under measurement. Its methods call Fatalf on failure.
type bench struct {
	scenario.T
	*cluster.Cluster
	population.Population
}

// result holds the measurements for one cluster size.
type result struct {
	pods, nodes      int
	guard, informers timedUsage
	serveResult
	commandResults
}

// Run measures one cluster for each pod count in sizes.
func Run(t scenario.T, sizes ...int) fmt.Stringer {
	built, err := guard.ResolveBinary(t.Context())
	scenario.Must(t, err)
	scenario.Must(t, os.Setenv(guard.EnvBinary, installBinary(t, built)))
	informers := installBinary(t, buildInformers(t))
	var idle result
	prototypes := createPrototypes(t, func(b bench) { idle.guard, idle.informers = b.measureStartups(informers) })
	log.Printf("a pod is %s in protobuf", measure.Bytes(prototypes.Pod.Size()))
	return buildReport(idle, measure.Map(sizes, func(pods int) result { return measureSize(t, prototypes, informers, pods) }))
}

func measureSize(t scenario.T, prototypes *population.Prototypes, informers string, pods int) result {
	r := result{pods: pods, nodes: pods / podsPerNode}
	// Of a node's 30 pods, two are a StatefulSet's and one a DaemonSet's.
	workloads := (pods - r.nodes) / population.PodsPerRollout
	statefulSets := 2 * r.nodes / population.PodsPerRollout
	b := startPopulatedCluster(t, prototypes, population.Population{
		Rollouts: workloads - statefulSets, StatefulSets: statefulSets, DaemonSets: 1, Nodes: r.nodes,
		StalledCanary: func(i int) population.Canary {
			if i != stalledRolloutIndex {
				return population.Canary{}
			}
			return population.Canary{Pods: 1, CPU: "8", Since: time.Now().Add(-5 * time.Minute)}
		},
	})
	defer b.Stop()
	r.guard, r.informers = b.measureStartups(informers)
	r.serveResult = b.measureServe()
	r.commandResults = b.runCommands()
	return r
}

// createPrototypes starts an empty cluster, calls measureEmpty on it, and then creates the prototypes
// in it.
func createPrototypes(t scenario.T, measureEmpty func(bench)) *population.Prototypes {
	c, err := cluster.Start(t.Context(), cluster.Options{NoControllers: true})
	scenario.Must(t, err)
	defer c.Stop()
	measureEmpty(bench{T: t, Cluster: c})
	prototypes, err := population.CreatePrototypes(t.Context(), c)
	scenario.Must(t, err)
	return prototypes
}

func startPopulatedCluster(t scenario.T, prototypes *population.Prototypes, p population.Population) bench {
	log.Printf("loading %d Rollouts and %d nodes", p.Rollouts, p.Nodes)
	c, err := p.Start(t.Context(), prototypes)
	scenario.Must(t, err)
	return bench{t, c, p}
}

func buildInformers(t scenario.T) string {
	root, err := tool.ResolveCheckoutPath()
	scenario.Must(t, err)
	path := filepath.Join(root, "bin", "bench", "informers")
	scenario.Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	_, err = tool.RunGo(t.Context(), filepath.Join(root, "e2e"), "build", "-o", path, "./bench/informers")
	scenario.Must(t, err)
	return path
}

// installBinary copies the binary built and returns the new path. The page cache holds freshly linked
// output in larger folios, which would add up to 6 MiB to the resident set size.
func installBinary(t scenario.T, built string) string {
	root, err := tool.ResolveCheckoutPath()
	scenario.Must(t, err)
	path := filepath.Join(root, "bin", "bench", "installed", filepath.Base(built))
	if path != built {
		scenario.Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		scenario.Must(t, exec.CommandContext(t.Context(), "install", built, path).Run())
	}
	return path
}

func (b bench) readUsage(pid int) measure.Usage {
	usage, err := measure.ReadUsage(pid)
	scenario.Must(b, err)
	return usage
}

func (b bench) sumMetric(g *guard.Guard, name string, labels ...string) float64 {
	value, err := g.SumMetric(b.Context(), "rollout_guard_"+name, labels...)
	scenario.Must(b, err)
	return value
}
