package scheduling

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// triggerWords are the words of the message patterns.
var triggerWords = strings.Fields(`anti-affinity persistentvolumeclaim resourceclaim non-existent offering backoff back-off limit limits
	minvalues all-or-nothing max reached taint quota karpenter`)

// assertNamesAreIgnored checks that classify returns the same whichever trigger words replace NAME in message.
func assertNamesAreIgnored[T any](t *testing.T, message string, classify func(string) T) {
	t.Helper()
	expected := classify(strings.ReplaceAll(message, "NAME", "web"))
	for seed := range uint64(200) {
		random, text := rand.New(rand.NewPCG(seed, 0)), message
		for strings.Contains(text, "NAME") {
			name := triggerWords[random.IntN(len(triggerWords))]
			text = strings.Replace(text, "NAME", []string{"", "", "no-", "eu."}[random.IntN(4)]+name, 1)
		}
		require.Equal(t, expected, classify(text), "seed %d: %s", seed, text)
	}
}

func TestNamesMatchNoSchedulerPattern(t *testing.T) {
	for _, message := range []string{
		`persistentvolumeclaim "NAME" not found`, `could not find ResourceClaim "NAME/NAME"`, `request NAME: device class NAME does not exist`,
		`node(s) had untolerated taint {NAME: NAME}`, `Insufficient NAME/NAME`, `pod group "NAME" of queue NAME/NAME is not ready`,
	} {
		assertNamesAreIgnored(t, message, func(text string) model.Cause { return parseReason(text, 0).cause })
	}
	assertNamesAreIgnored(t, `persistentvolumeclaim "NAME" not found`, lostClaim.MatchString)
}

func TestNamesMatchNoAutoscalerPattern(t *testing.T) {
	const karpenterPrefix, clusterAutoscalerPrefix = "Failed to schedule pod, ", "pod didn't trigger scale-up: 1 "
	for _, message := range []string{
		karpenterPrefix + `did not tolerate taint (taint=NAME=NAME:NoSchedule)`,
		karpenterPrefix + `incompatible with nodepool "NAME", daemonset overhead={"NAME":"1"}, did not tolerate NAME=NAME:NoSchedule`,
		karpenterPrefix + `incompatible requirements, label "NAME" does not have known values (typo of "NAME"?)`,
		karpenterPrefix + `incompatible requirements, key NAME, NAME In [NAME] not in NAME In [NAME]`,
		karpenterPrefix + `all available instance types exceed limits for nodepool (NodePool=NAME)`,
		karpenterPrefix + `failed to validate pvc, provisioner is not supported (PersistentVolumeClaim=NAME/NAME, StorageClass=NAME)`,
		karpenterPrefix + `unsatisfiable topology constraint for topology spread, key=NAME (counts = NAME: 1)`,
		clusterAutoscalerPrefix + `node(s) had untolerated taint {NAME: NAME}`,
		clusterAutoscalerPrefix + `Insufficient NAME/NAME`,
		clusterAutoscalerPrefix + `exceeded quota: "NAME", resources: NAME`,
	} {
		reason := model.EventFailedScheduling
		if strings.HasPrefix(message, clusterAutoscalerPrefix) {
			reason = model.EventNotTriggerScaleUp
		}
		assertNamesAreIgnored(t, message, func(text string) string {
			row := classifyAutoscalerEvent(&model.Event{Reason: reason, Message: text})
			return string(row.Outlook) + ": " + row.Remedy
		})
	}
	assert.Empty(t, identifyAutoscaler(&model.Event{Reason: model.EventFailedScheduling, Source: "karpenter-aware-scheduler"}))
}

func TestKarpenterVolumeLimitIsNoNodePoolLimit(t *testing.T) {
	for message, remedy := range map[string]string{
		"would exceed volume limit for all instance type options (provisioner=ebs.csi.aws.com, volume-count=40, volume-limit=27)": "fewer volumes",
		"checking volume usage, would exceed volume limit (provisioner=ebs.csi.aws.com, volume-count=40, volume-limit=27)":        "fewer volumes",
		"node limits have been exhausted for nodepool (NodePool=default)":                                                         "autoscaler's limit",
		"all available instance types exceed limits for nodepool (NodePool=default)":                                              "autoscaler's limit",
		"no instance type satisfies both scheduling and dynamic resource requirements":                                            "NodePool",
	} {
		row := classifyAutoscalerEvent(&model.Event{Reason: model.EventFailedScheduling, Message: "Failed to schedule pod, " + message})
		assert.Equal(t, model.Doubtful, row.Outlook, message)
		assert.Contains(t, row.Remedy, remedy, message)
	}
}
