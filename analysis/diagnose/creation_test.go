package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestCreationErrorOutlooks(t *testing.T) {
	for message, expected := range map[string]struct {
		outlook model.Outlook
		remedy  string
	}{
		`violates PodSecurity "baseline:latest": privileged`:                        {model.Hopeless, "Pod Security level"},
		"maximum cpu usage per Container is 1, but limit is 2":                      {model.Hopeless, "LimitRange"},
		"[minimum memory usage per Pod is 1Gi, but request is 1Mi]":                 {model.Hopeless, "LimitRange"},
		"failed quota: team: must specify limits.cpu for: app":                      {model.Hopeless, "requests and limits"},
		`error looking up service account shop/web: serviceaccount "web" not found`: {model.Doubtful, "ServiceAccount"},
		"no PriorityClass with name gold was found":                                 {model.Doubtful, "PriorityClass"},
		`admission webhook "p" denied the request: violates PodSecurity, it says`:   {model.Doubtful, "or the policy"},
		`admission webhook "p" denied the request: exceeded quota: of its own`:      {model.Doubtful, "or the policy"},
		"ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no latest":  {model.Doubtful, "or the policy"},
		`admission webhook "p" denied the request: registry: i/o timeout`:           {model.Hopeful, "what that webhook depends on"},
		`failed calling webhook "inject.example.com": connection refused`:           {model.Hopeful, "Bring that webhook back"},
		"unable to validate against any security context constraint: [x]":           {model.Doubtful, "security context constraint"},
		"something new": {model.Hopeful, "Read the API server's answer"},
	} {
		f := ClassifyCreationError(`pods "web-" is forbidden: `+message, nil)
		assert.Equal(t, expected.outlook, f.Outlook, message)
		assert.Contains(t, f.Remedy, expected.remedy, message)
	}
}

func TestUnknownQuotaStatusIsHopefulQuotaFault(t *testing.T) {
	f := ClassifyCreationError("status unknown for quota: team, resources: pods", nil)
	assert.Equal(t, QuotaExceeded, f.Cause)
	assert.Equal(t, model.Hopeful, f.Outlook)
}
