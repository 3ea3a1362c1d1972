package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestPullErrorOutlooks(t *testing.T) {
	for message, expected := range map[string]struct {
		outlook model.Outlook
		remedy  string
	}{
		"manifest unknown": {model.Doubtful, "Push that tag"},
		"unexpected status from HEAD request: 403 Forbidden":                  {model.Doubtful, "imagePullSecrets"},
		"no match for platform in manifest":                                   {model.Doubtful, "architecture"},
		"failed to authorize: failed to fetch token: 503 Service Unavailable": {model.Hopeful, "registry is up"},
		"denied: rate limit reached":                                          {model.Hopeful, "mirror"},
		"lookup example.com: no such host":                                    {model.Hopeful, "registry is up"},
		"no space left on device":                                             {model.Hopeful, "Read the runtime's message"},
	} {
		row := pullPatterns.Match("ErrImagePull: " + maskNames(message))
		assert.Equal(t, expected.outlook, row.Outlook, message)
		assert.Contains(t, row.Remedy, expected.remedy, message)
	}
}
