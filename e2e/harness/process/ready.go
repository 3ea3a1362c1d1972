package process

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// startTimeout allows for a loaded machine or a very large cluster.
const startTimeout = 5 * time.Minute

// WaitUntil polls ready until it returns nil. If the program exits first, the error includes its last
// 20 log lines.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	lastErr := errors.New("never checked")
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		if !p.IsRunning() {
			return false, fmt.Errorf("%s exited", p.Name)
		}
		lastErr = ready(ctx)
		return lastErr == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w (%w)\n%s", p.Name, err, lastErr, p.TailLog(20, ""))
	}
	return nil
}

// AwaitURL waits until a GET of url returns 200.
func (p *Process) AwaitURL(ctx context.Context, url string) error {
	return p.WaitUntil(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s returned status %s", url, response.Status)
		}
		return nil
	})
}
