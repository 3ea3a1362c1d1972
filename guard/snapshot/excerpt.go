package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// EncodeExcerpt encodes s for a StallReport, as gzipped JSON with a sample of the nodes.
// Any reader of the workload's namespace can see it, so names from outside that namespace are anonymized.
func (r *Recorder) EncodeExcerpt(s *model.Snapshot, policy config.Policy, takenAt time.Time) ([]byte, error) {
	info, objects := r.buildInfo(s, policy, takenAt), r.selectObjects(s)
	info.Defaults = policy.AsSettings()
	aliases := map[string]string{s.Workload.Namespace: s.Workload.Namespace}
	anonymize := func(name string) string {
		if aliases[name] == "" {
			aliases[name] = fmt.Sprint("other-", len(aliases))
		}
		return aliases[name]
	}
	for i := range info.DependencyFailures {
		if w := &info.DependencyFailures[i].Workload; w.Namespace != s.Workload.Namespace {
			w.Namespace, w.Name = anonymize(w.Namespace), anonymize(w.String())
		}
	}
	for i, object := range objects {
		switch o := object.(type) {
		case *apis.NodePool:
			pool := &apis.NodePool{Status: o.Status}
			pool.Name, pool.CreationTimestamp, objects[i] = anonymize(o.Name), o.CreationTimestamp, pool
		case *corev1.Namespace:
			if o.Name != s.Workload.Namespace {
				o.Labels = nil
			}
		}
	}

	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	err := writeObjects(writer, info, append(objects, sampleNodes(s)...), "%s\n", func(object runtime.Object) ([]byte, error) { return json.Marshal(object, JSONOptions) })
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}
