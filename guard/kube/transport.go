package kube

import (
	"context"
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// newHTTPClient returns a client that multiplexes all requests on one connection, except those marked by withHTTP1.
func newHTTPClient(config *rest.Config) (*http.Client, error) {
	multiplexed, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	http1Config := rest.CopyConfig(config)
	http1Config.NextProtos = []string{"http/1.1"}
	http1, err := rest.TransportFor(http1Config)
	return &http.Client{Transport: protocolSelector{multiplexed, http1}, Timeout: config.Timeout}, err
}

type http1Key struct{}

// withHTTP1 makes a request use a dedicated HTTP/1.1 connection. HTTP/2 framing and flow
// control take a third of the CPU time of reading a long response.
func withHTTP1(ctx context.Context) context.Context { return context.WithValue(ctx, http1Key{}, true) }

type protocolSelector struct{ multiplexed, http1 http.RoundTripper }

func (t protocolSelector) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Context().Value(http1Key{}) == nil {
		return t.multiplexed.RoundTrip(request)
	}
	request = utilnet.CloneRequest(request)
	request.Close = true // HTTP/1.1 has no ping to detect that an idle connection is dead
	return t.http1.RoundTrip(request)
}

// limitReceiveBuffer sets the HTTP/2 flow-control window. At the default of 4 MiB
// per stream, these buffers dominate the peak memory in a small cluster.
func limitReceiveBuffer(outer http.RoundTripper) http.RoundTripper {
	for next := outer; ; {
		switch t := next.(type) {
		case utilnet.RoundTripperWrapper:
			next = t.WrappedRoundTripper()
		case *http.Transport:
			t.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 128 << 10}
			return outer
		default:
			return outer
		}
	}
}
