package kubelet

import (
	"context"
	"net/http/httptest"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
)

// Simulator runs one podWorker goroutine per bound pod. Its maps need no lock because only the
// informer's handler accesses them, and handler calls are serialized.
type Simulator struct {
	// Stop cancels every podWorker and waits for it to return.
	Stop func()

	client    kubernetes.Interface
	logServer *httptest.Server
	workers   sync.WaitGroup
	// cancelByPod holds the function that cancels each pod's worker when the pod is deleted.
	cancelByPod map[types.UID]context.CancelFunc
	// podCountByOwner counts the pods started for each controller UID.
	podCountByOwner map[types.UID]int
	// outages maps a namespace to its *outage.
	outages sync.Map
}

// outage is a namespace-wide fault. Its Fault may be read only after started is closed.
type outage struct {
	Fault
	started chan struct{}
}

// InjectOutage applies fault to every simulated pod in namespace, regardless of its template. It
// affects pods that start later and, if fault.Kind is Crash, running pods too.
func (s *Simulator) InjectOutage(namespace string, fault Fault) {
	o := s.getOutage(namespace)
	o.Fault = fault
	close(o.started)
}

func (s *Simulator) getOutage(namespace string) *outage {
	o, _ := s.outages.LoadOrStore(namespace, &outage{started: make(chan struct{})})
	return o.(*outage)
}

// StartSimulator simulates every pod that has the FaultKey label, until Stop is called.
func StartSimulator(client kubernetes.Interface) *Simulator {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Simulator{
		client:          client,
		logServer:       serveLogs(client),
		cancelByPod:     map[types.UID]context.CancelFunc{},
		podCountByOwner: map[types.UID]int{},
	}

	boundPods := cache.NewFilteredListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, func(o *metav1.ListOptions) {
		o.LabelSelector, o.FieldSelector = FaultKey, "spec.nodeName!="
	})
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: boundPods,
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { s.handlePod(ctx, pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { s.handlePod(ctx, pod.(*corev1.Pod)) },
		},
	})
	s.workers.Go(func() { informer.RunWithContext(ctx) })
	s.Stop = func() {
		cancel()
		s.workers.Wait()
		s.logServer.Close()
	}
	return s
}

// newRecorder returns the client-go recorder that the kubelet uses, so Events are aggregated and
// rate-limited in the same way. A recorder writes serially, so one shared by all pods would lag by
// minutes.
func (s *Simulator) newRecorder(ctx context.Context, pod *corev1.Pod) record.EventRecorder {
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: s.client.CoreV1().Events(pod.Namespace)})
	return events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"})
}

func (s *Simulator) handlePod(ctx context.Context, pod *corev1.Pod) {
	if _, known := s.cancelByPod[pod.UID]; !known {
		s.startWorker(ctx, pod)
	}
	if pod.DeletionTimestamp != nil {
		s.cancelByPod[pod.UID]()
	}
}

func (s *Simulator) startWorker(ctx context.Context, pod *corev1.Pod) {
	fault, err := decodeFault(pod)
	if err != nil {
		utilruntime.HandleErrorWithContext(ctx, err, "Cannot decode the fault annotation; the pod runs without a fault", "pod", pod.Name)
	}
	if owner := metav1.GetControllerOf(pod); owner != nil {
		s.podCountByOwner[owner.UID]++
		if count := s.podCountByOwner[owner.UID]; count <= fault.SkipPods || fault.MaxPods > 0 && count > fault.MaxPods {
			fault.Kind = ""
		} else if fault.Kind == Migration && count > 1 {
			fault.Kind = Crash
		}
	}
	podCtx, cancel := context.WithCancel(ctx)
	s.cancelByPod[pod.UID] = cancel
	w := &podWorker{Fault: fault, pod: pod, pods: s.client.CoreV1().Pods(pod.Namespace), recorder: s.newRecorder(podCtx, pod), boundAt: metav1.Now()}
	s.workers.Go(func() {
		w.runLifecycle(podCtx, s.getOutage(pod.Namespace))
		<-podCtx.Done()
		w.finishDeletion(ctx)
	})
}
