package live

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
	"github.com/rollout-guard/rollout-guard/guard/kube"
	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

const (
	// sharedReadTimeout replaces the deadline of the caller that starts a shared read.
	sharedReadTimeout = 3 * time.Minute
	// A result is kept for minRetention plus retentionFactor times the duration of its read, so that
	// a caller that timed out still finds it after its backoff and its other slow reads.
	minRetention, retentionFactor = 5 * time.Second, 3
	// maxReadsPerKey bounds the reads that a series of stalls starts against a slow API server.
	maxReadsPerKey = 4
)

// SharedReads holds the running and recent reads of the nodes, and of each namespace's evidence and switches.
// Without it, hundreds of simultaneous stalls would overload the API server. The zero value is ready to use.
type SharedReads struct {
	mu    sync.Mutex
	reads map[sharedKey][]*sharedRead // oldest first; only the first can be complete
}

type sharedKey struct {
	name, namespace string
	requireSwitches bool
}

type sharedRead struct {
	*batch
	done chan struct{}
	err  error
	// scrubbed is for the Visit of each caller. It omits the Nodes, which are too many to retain.
	scrubbed []runtime.Object
}

func (b *batch) joinNamespace(result **batch, name string, notBefore time.Time) {
	b.join(result, sharedKey{"namespace", name, b.requireSwitches}, notBefore, func(shared *batch) {
		if name != "" {
			shared.get(model.Namespaces, "", name)
		}
	})
}

func (b *batch) joinEvidence(result **batch, namespace string, notBefore time.Time) {
	b.join(result, sharedKey{name: "evidence", namespace: namespace}, notBefore, func(shared *batch) {
		shared.list(kube.EvidenceQueries(namespace)...)
	})
}

// joinCluster reuses the unchanged nodes of base, which may be nil.
func (b *batch) joinCluster(result **batch, base *model.Snapshot, notBefore time.Time) {
	b.join(result, sharedKey{name: "cluster"}, notBefore, func(shared *batch) {
		if base != nil {
			shared.inventory.ShareNodes(base.Cluster)
		}
		shared.list(kube.ClusterQueries()...)
	})
}

// join makes b wait for a read of key that started at or after notBefore, and store it in result.
// If there is none, start begins its requests. Without b.Shared, the read is private to b.
func (b *batch) join(result **batch, key sharedKey, notBefore time.Time, start func(*batch)) {
	b.group.Go(func() error {
		if b.Shared == nil {
			private := b.newBatch(b.ctx)
			if private.requireSwitches, private.Visit = key.requireSwitches, b.visit; b.Visit == nil {
				private.use = slim.ForCompaction
			}
			*result = private
			start(private)
			return private.group.Wait()
		}
		read, err := b.Shared.await(b, key, notBefore, start)
		if err != nil {
			return err
		}
		*result = read.batch
		for _, object := range read.scrubbed {
			b.visit(object)
		}
		return nil
	})
}

// await returns the oldest read of key that started at or after notBefore, once it is complete.
func (c *SharedReads) await(caller *batch, key sharedKey, notBefore time.Time, start func(*batch)) (*sharedRead, error) {
	for {
		c.mu.Lock()
		reads := c.reads[key]
		index := slices.IndexFunc(reads, func(read *sharedRead) bool { return !read.started.Before(notBefore) })
		isAtLimit := index < 0 && len(reads) >= maxReadsPerKey
		var read *sharedRead
		switch {
		case index >= 0:
			read = reads[index]
		case isAtLimit:
			read = reads[1] // its completion frees a slot
		default:
			read = c.startLocked(caller, key, start)
		}
		c.mu.Unlock()
		select {
		case <-caller.ctx.Done():
			return nil, fmt.Errorf("waiting for the shared %s read: %w", key.name, caller.ctx.Err())
		case <-read.done:
			if !isAtLimit {
				return read, read.err
			}
		}
	}
}

// startLocked starts a read that continues after caller is cancelled.
func (c *SharedReads) startLocked(caller *batch, key sharedKey, start func(*batch)) *sharedRead {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller.ctx), sharedReadTimeout)
	read := &sharedRead{batch: caller.newBatch(ctx), done: make(chan struct{})}
	read.use, read.requireSwitches, read.Visit = slim.ForCompaction, key.requireSwitches, read.retainScrubbed
	if c.reads == nil {
		c.reads = map[sharedKey][]*sharedRead{}
	}
	c.reads[key] = append(c.reads[key], read)
	go func() {
		defer close(read.done)
		defer cancel()
		started := time.Now()
		start(read.batch)
		if read.err = read.group.Wait(); read.err != nil {
			c.remove(key, read, false)
			return
		}
		c.remove(key, read, true)
		time.AfterFunc(minRetention+retentionFactor*time.Since(started), func() { c.remove(key, read, false) })
	}()
	return read
}

// remove deletes read or, if older is set, the reads that started before it.
func (c *SharedReads) remove(key sharedKey, read *sharedRead, older bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if index := slices.Index(c.reads[key], read); index >= 0 && older {
		c.reads[key] = slices.Delete(c.reads[key], 0, index)
	} else if index >= 0 {
		c.reads[key] = slices.Delete(c.reads[key], index, index+1)
	}
	if len(c.reads[key]) == 0 {
		delete(c.reads, key)
	}
}

func (read *sharedRead) retainScrubbed(object runtime.Object) {
	if _, isNode := object.(*corev1.Node); !isNode {
		if scrubbed := compact.Scrub(object); scrubbed != nil {
			read.scrubbed = append(read.scrubbed, scrubbed)
		}
	}
}
