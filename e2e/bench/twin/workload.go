package twin

import (
	"math/rand/v2"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

// workloadConfig holds the settings of a workload that are independent of its fault.
type workloadConfig struct {
	Kind     fixture.Kind
	Replicas int32
	Strategy strategy
	// Surge is maxSurge and maxUnavailable.
	Surge                  [2]string
	Steps                  []step
	StartupDelay, MinReady time.Duration
	// ByMetric aborts a canary through the web metric instead of mode abort.
	ByMetric bool
	// Recreate selects the Recreate strategy for a Deployment.
	Recreate bool
}

type strategy string

const (
	basic        strategy = "canary"
	routed       strategy = "canary with traffic routing"
	dynamicScale strategy = "canary with dynamicStableScale"
	blueGreen    strategy = "blue-green"
)

// step is a setWeight followed by a pause of Pause seconds. Zero pauses indefinitely.
type step struct{ Weight, Pause int32 }

func generateWorkloadConfig(random *rand.Rand) workloadConfig {
	return workloadConfig{
		Kind: fixture.KindRollout, Replicas: chooseRandom[int32](random, 1, 2, 3, 4, 6),
		Strategy:     chooseRandom(random, basic, basic, basic, basic, routed, dynamicScale, blueGreen),
		Surge:        chooseRandom(random, [2]string{"25%", "25%"}, [2]string{"25%", "25%"}, [2]string{"50%", "0"}, [2]string{"0", "1"}),
		Steps:        chooseRandom(random, nil, []step{{25, 0}}, []step{{50, 0}}, []step{{25, 60}}, []step{{20, 40}, {60, 10}}),
		StartupDelay: time.Duration(chooseRandom(random, 0, 2, 2, 8, 20)) * time.Second,
		MinReady:     time.Duration(chooseRandom(random, 0, 0, 0, 5, 15)) * time.Second,
		ByMetric:     random.IntN(3) == 0,
	}
}

func chooseRandom[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (s workloadConfig) isAbortable() bool {
	return s.Kind == fixture.KindRollout || s.Kind == fixture.KindDeployment
}

func (s workloadConfig) guardOption() fixture.Option {
	if s.ByMetric && s.Strategy != blueGreen {
		return fixture.Mode("observe")
	}
	return fixture.CombineOptions(fixture.Mode("abort"), fixture.NoAnalysis())
}

// apply must follow every option that requires the canary strategy, because it can replace that
// strategy.
func (s workloadConfig) apply(r *rolloutsv1.Rollout) {
	fixture.CombineOptions(fixture.Replicas(s.Replicas), fixture.MinReady(s.MinReady), fixture.Steps())(r)
	if s.Recreate {
		fixture.Recreate()(r)
	}
	canary := r.Spec.Strategy.Canary
	for _, step := range s.Steps {
		pause := &rolloutsv1.RolloutPause{}
		if step.Pause > 0 {
			pause.Duration = rolloutsv1.DurationFromInt(int(step.Pause))
		}
		canary.Steps = append(canary.Steps, rolloutsv1.CanaryStep{SetWeight: &step.Weight}, rolloutsv1.CanaryStep{Pause: pause})
	}
	switch s.Strategy {
	case basic:
		canary.MaxSurge, canary.MaxUnavailable = new(intstr.Parse(s.Surge[0])), new(intstr.Parse(s.Surge[1]))
	case routed, dynamicScale:
		fixture.IstioHosts()(r)
		canary.DynamicStableScale = s.Strategy == dynamicScale
	case blueGreen:
		fixture.BlueGreen()(r)
		if len(s.Steps) > 0 {
			r.Spec.Strategy.BlueGreen.AutoPromotionEnabled, r.Spec.Strategy.BlueGreen.AutoPromotionSeconds = new(s.Steps[0].Pause > 0), s.Steps[0].Pause
		}
	}
}
