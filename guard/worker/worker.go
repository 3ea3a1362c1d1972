// Package worker is the worker loop of every work queue in the service.
package worker

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Pool processes the items of Queue with Size workers.
type Pool[T comparable] struct {
	Queue   workqueue.TypedInterface[T]
	Size    int
	Process func(context.Context, T)
	// DetachAfter, if set, is how long a worker waits for one call of Process. The call then continues
	// in the background, so slow items cannot occupy every worker. Its item is not dequeued again meanwhile.
	DetachAfter time.Duration
}

// Run shuts Queue down when ctx is cancelled, and returns once every call of Process has returned.
func (p Pool[T]) Run(ctx context.Context) {
	context.AfterFunc(ctx, p.Queue.ShutDown)
	var running sync.WaitGroup
	for range p.Size {
		running.Go(func() {
			for {
				item, shutdown := p.Queue.Get()
				if shutdown || ctx.Err() != nil {
					return
				}
				p.dispatch(ctx, item, &running)
			}
		})
	}
	running.Wait()
}

func (p Pool[T]) dispatch(ctx context.Context, item T, running *sync.WaitGroup) {
	if p.DetachAfter == 0 {
		p.Process(ctx, item)
		p.Queue.Done(item)
		return
	}
	done := make(chan struct{})
	running.Go(func() {
		p.Process(ctx, item)
		p.Queue.Done(item)
		close(done)
	})
	select {
	case <-done:
	case <-time.After(p.DetachAfter):
	}
}
