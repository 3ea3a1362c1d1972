package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubectlPlugin(t *testing.T) {
	output := func(args ...string) string {
		var out strings.Builder
		assert.Equal(t, exitOK, run(t.Context(), args, nil, &out, io.Discard))
		return out.String()
	}

	help := output("/usr/local/bin/kubectl-rollout_guard", "explain", "--help")

	assert.Contains(t, help, "  kubectl rollout-guard explain [NAME")
	assert.Contains(t, help, "  kubectl rollout-guard explain web -n shop")
	assert.NotContains(t, output(program, "explain", "--help"), "kubectl rollout-guard")
	assert.Regexp(t, `^explain\t.*\n:4\n$`, output("kubectl_complete-rollout_guard", "ex"))
	assert.Equal(t, "text\nwide\njson\nyaml\n:4\n", output("kubectl_complete-rollout_guard", "check", "-o", ""))
}
