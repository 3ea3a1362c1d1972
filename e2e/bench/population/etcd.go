package population

import (
	"context"
	"path"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
)

const (
	// batchSize keeps a transaction within etcd's limits of 128 puts and 1.5 MiB.
	batchSize       = 100
	batchesInFlight = 4
)

type object interface {
	metav1.Object
	runtime.Object
}

// putFunc stores an object under its resource's prefix in etcd.
type putFunc func(prefix string, o object)

var protobufEncoder = scheme.Codecs.EncoderForVersion(
	protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
	schema.GroupVersions{corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion})

func populateEtcd(ctx context.Context, endpoint string, generate func(putFunc)) error {
	client, err := etcd.New(etcd.Config{Endpoints: []string{endpoint}, Context: ctx})
	if err != nil {
		return err
	}
	defer client.Close()

	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(batchesInFlight)
	var batch []etcd.Op
	flush := func() {
		puts := batch
		batch = nil
		writes.Go(func() error {
			_, err := client.Txn(ctx).Then(puts...).Commit()
			return err
		})
	}
	generate(func(prefix string, o object) {
		value, err := encodeForStorage(o)
		if err != nil {
			writes.Go(func() error { return err })
			return
		}
		key := path.Join("/registry", prefix, o.GetNamespace(), o.GetName())
		if batch = append(batch, etcd.OpPut(key, string(value))); len(batch) == batchSize {
			flush()
		}
	})
	flush()
	return writes.Wait()
}

// encodeForStorage returns o in the API server's storage format: JSON for a custom resource, and
// otherwise protobuf.
func encodeForStorage(o object) ([]byte, error) {
	if _, isRollout := o.(*rolloutsv1.Rollout); isRollout {
		return cluster.Encode(o)
	}
	return runtime.Encode(protobufEncoder, o)
}
