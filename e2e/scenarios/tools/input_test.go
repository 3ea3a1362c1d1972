package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

func TestExpensiveInputIsRejected(t *testing.T) {
	t.Parallel()
	binary, err := guard.ResolveBinary(t.Context())
	require.NoError(t, err)
	buildPodWithOverhead := func(cpu string) string {
		return `{"apiVersion":"v1","kind":"Pod","spec":{"overhead":{"cpu":` + cpu + `}}}`
	}
	nestedAliases := []byte("a0: &a0 x\n")
	for i := range 40 {
		nestedAliases = fmt.Appendf(nestedAliases, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, input := range map[string]string{
		"a tiny quantity":       buildPodWithOverhead(`"1e-999999999"`),
		"a huge quantity":       buildPodWithOverhead(`"+1.E999999999"`),
		"as a number":           buildPodWithOverhead(`1e-999999999`),
		"behind a duplicate":    buildPodWithOverhead(`"1e-999999999","cpu":"1"`),
		"a million digits":      buildPodWithOverhead(`"` + strings.Repeat("7", 1<<20) + `"`),
		"aliases of a long key": "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 1<<17) + "]",
		"aliases of aliases":    string(nestedAliases),
		"in many documents":     strings.Repeat("a: &a "+strings.Repeat("x", 2000)+"\nb: ["+strings.Repeat("*a,", 500)+"]\n---\n", 300),
	} {
		// The limits are 5 s of CPU time and 400 MiB, which do not depend on the machine's load.
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -t 5 && ulimit -d 409600 && exec "$0" check -f -`, binary)
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, 2, cmd.ProcessState.ExitCode(), name)
		assert.Regexp(t, `^rollout-guard: .* the limit of .*\n$`, string(out), name)
	}
}

func TestSignalInterruptsBlockedRead(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	cmd, err := guard.NewCommand(ctx, "", "preflight", "-f", pipe)
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// OpenFile blocks until the command has opened the pipe for reading.
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writer.Close()

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))

	require.EqualError(t, cmd.Wait(), "exit status 2")
}
