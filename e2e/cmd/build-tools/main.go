// Command build-tools builds the programs that the end-to-end tests run. It runs before go test, which
// would buffer the progress output.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/rollout-guard/rollout-guard/e2e/harness/argocd"
	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/manifests"
	"github.com/rollout-guard/rollout-guard/e2e/harness/tool"
)

func main() {
	if err := buildTools(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildTools(ctx context.Context) error {
	if err := cluster.BuildPrograms(ctx); err != nil {
		return err
	}
	for _, program := range []tool.Tool{argocd.Program, manifests.Helm} {
		if _, err := program.Build(ctx); err != nil {
			return err
		}
	}
	return nil
}
