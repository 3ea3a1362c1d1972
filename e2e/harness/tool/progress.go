package tool

import (
	"fmt"
	"os"
	"time"
)

// showProgress prints build progress to stderr until done is called. go build prints nothing for
// minutes, which is indistinguishable from a hang.
func showProgress(name string) (done func()) {
	fmt.Fprintf(os.Stderr, "Building %s from source (once; it can take minutes) ", name)
	start := time.Now()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticks := time.Tick(10 * time.Second)
		for {
			select {
			case <-ticks:
				fmt.Fprint(os.Stderr, ".")
			case <-stop:
				fmt.Fprintf(os.Stderr, " %s\n", time.Since(start).Round(time.Second))
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}
