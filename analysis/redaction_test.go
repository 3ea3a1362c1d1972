package analysis

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCredentialsReachNoOutput(t *testing.T) {
	const secret = "s3cr3tValue9"
	for _, text := range []string{
		`Head "https://robot:` + secret + `@example.com/v2/": EOF`,
		`Head "https://robot:p@` + secret + `@example.com/v2/": EOF`,
		`proxyconnect robot:` + secret + `@proxy.example.com:3128`,
		`Get "https://store.example.com/blob?X-Amz-Credential=a&X-Amz-Signature=` + secret + `": EOF`,
		`Get https://store.example.com/blob?sig=` + secret + `: 403 Forbidden`,
		"Authorization: Bearer " + secret,
		"authorization: Basic " + secret,
		`{"access_token": "` + secret + `"}`,
		`{\"password\":\"` + secret + `\"}`,
		"login failed, password=" + secret,
		"token eyJhbGciOiJIUzI1NiJ9." + secret + ".c2ln expired",
	} {
		w := newSnapshotBuilder()
		w.addWaitingPod("ErrImagePull", text)
		v := w.evaluate(600)
		output, err := json.Marshal(v)
		require.NoError(t, err)
		assert.NotContains(t, string(output)+v.Condition.Message, secret)
		assert.Contains(t, v.Findings[0].Evidence, "REDACTED")
	}
}
