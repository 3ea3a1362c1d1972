package kubelet

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// serveLogs serves the kubelet's containerLogs endpoint on loopback.
func serveLogs(client kubernetes.Interface) *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		pod, err := client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
		if err != nil {
			http.NotFound(w, r)
			return
		}
		fault, _ := decodeFault(pod) // A pod without a Fault has an empty log.
		_, _ = io.WriteString(w, fault.LogOutput)
	})
	return httptest.NewTLSServer(routes)
}

// SetLogEndpoint sets the addresses and kubelet port of node to those of the log server.
func (s *Simulator) SetLogEndpoint(node *corev1.Node) {
	address := s.logServer.Listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: host}, {Type: corev1.NodeHostName, Address: host}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port)
}
