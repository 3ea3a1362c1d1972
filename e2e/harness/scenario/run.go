package scenario

import (
	"context"
	"fmt"
	"runtime"
)

// T is the subset of *testing.T that a scenario needs, so that the demo and the benchmarks can run
// scenarios too.
type T interface {
	Context() context.Context
	Helper()
	Fatalf(format string, args ...any)
}

// Run calls body outside a test, and returns the error passed to Fatalf, if any.
func Run(ctx context.Context, body func(T)) error {
	t := &standaloneT{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		body(t)
	}()
	<-done
	return t.err
}

type standaloneT struct {
	ctx context.Context
	err error
}

func (t *standaloneT) Context() context.Context { return t.ctx }

func (t *standaloneT) Helper() {}

func (t *standaloneT) Fatalf(format string, args ...any) {
	t.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}

// Must fails the scenario if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
