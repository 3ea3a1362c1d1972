// Informers is the baseline for memory and start-up time. It caches the kinds that the guard watches
// in client-go's standard informers.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	rollouts "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "the cluster to watch")
	listen := flag.String("listen", "127.0.0.1:0", "the address that returns 200 after every informer has synced")
	flag.Parse()
	log.Fatal(run(*kubeconfig, *listen))
}

func run(kubeconfig, listen string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	// Uses the fastest client configuration: no rate limit, and protobuf for the built-in kinds.
	config.QPS = -1
	argo, err := rollouts.NewForConfig(config)
	if err != nil {
		return err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}

	var synced []cache.InformerSynced
	for client, kinds := range map[cache.Getter]map[string]runtime.Object{
		kube.CoreV1().RESTClient(): {
			"pods": &corev1.Pod{}, "nodes": &corev1.Node{}, "namespaces": &corev1.Namespace{}, "events": &corev1.Event{},
			"services": &corev1.Service{}, "resourcequotas": &corev1.ResourceQuota{}, "persistentvolumeclaims": &corev1.PersistentVolumeClaim{},
		},
		kube.AppsV1().RESTClient(): {
			"replicasets": &appsv1.ReplicaSet{}, "deployments": &appsv1.Deployment{},
			"statefulsets": &appsv1.StatefulSet{}, "daemonsets": &appsv1.DaemonSet{}, "controllerrevisions": &appsv1.ControllerRevision{},
		},
		argo.ArgoprojV1alpha1().RESTClient(): {"rollouts": &rolloutsv1.Rollout{}, "analysisruns": &rolloutsv1.AnalysisRun{}},
	} {
		for resource, kind := range kinds {
			source := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
			informer := cache.NewSharedIndexInformer(source, kind, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
			go informer.Run(wait.NeverStop)
			synced = append(synced, informer.HasSynced)
		}
	}

	server := &http.Server{Addr: listen, ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, hasSynced := range synced {
			if !hasSynced() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
		}
	})}
	return server.ListenAndServe()
}
