package slim_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollout-guard/rollout-guard/guard/kube/slim"
)

func encodeFrame(t testing.TB, changeType watch.EventType, object runtime.Object) []byte {
	t.Helper()
	event, err := (&metav1.WatchEvent{Type: string(changeType), Object: runtime.RawExtension{Raw: encode(t, object)}}).Marshal()
	require.NoError(t, err)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}

func newEventDecoder(stream []byte) *slim.EventDecoder {
	return slim.NewEventDecoder(io.NopCloser(bytes.NewReader(stream)), newPod)
}

func TestWatchEventsAreDecoded(t *testing.T) {
	long := strings.Repeat("w", 20_000)
	for name, stream := range map[string]string{
		"protobuf": string(encodeFrame(t, watch.Added, &corev1.Pod{Name: long})) + string(encodeFrame(t, watch.Error, &metav1.Status{Code: 410})),
		"JSON":     `{"type":"ADDED","object":{"metadata":{"name":"` + long + `"}}}` + "\n" + `{"object": {"code": 410}, "type": "ERROR"}` + "\n",
	} {
		decoder := newEventDecoder([]byte(stream))
		changeType, object, err := decoder.Decode()
		require.NoError(t, err, name)
		assert.Equal(t, watch.Added, changeType)
		changeType, status, err := decoder.Decode()
		require.NoError(t, err, name)
		assert.Equal(t, watch.Error, changeType)
		assert.EqualValues(t, 410, status.(*metav1.Status).Code)
		assert.Equal(t, long, object.(*corev1.Pod).Name)
		_, _, err = decoder.Decode()
		assert.ErrorIs(t, err, io.EOF)
	}
}

func TestTruncatedListIsAnError(t *testing.T) {
	list := &corev1.PodList{ResourceVersion: "7", Continue: "more", Items: make([]corev1.Pod, 2)}
	list.Items[0].Name, list.Items[1].Name = "a", strings.Repeat("b", 200)
	jsonBody, err := json.Marshal(list)
	require.NoError(t, err)
	protobufBody := encode(t, list)
	// The last 4 bytes are two empty fields of the envelope.
	for _, body := range [][]byte{jsonBody, protobufBody[:len(protobufBody)-4]} {
		var names []string
		read := func(body []byte) (metav1.ListMeta, error) {
			return slim.ForEachItem(bytes.NewReader(body), slim.ForCompaction, newPod, func(object runtime.Object) { names = append(names, object.(*corev1.Pod).Name) })
		}
		meta, err := read(body)
		require.NoError(t, err)
		assert.Equal(t, list.ListMeta, meta)
		assert.Equal(t, []string{"a", list.Items[1].Name}, names)
		for length := range body {
			_, err := read(body[:length])
			require.Error(t, err, "truncated after %d bytes", length)
		}
	}
}

func newPod() runtime.Object { return &corev1.Pod{} }

func FuzzEvents(f *testing.F) {
	f.Add(encodeFrame(f, watch.Added, &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"a"}}}}}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		_, _ = slim.ForEachItem(bytes.NewReader(stream), slim.ForCompaction, newPod, func(object runtime.Object) { require.NotNil(t, object) })
		if _, object, err := newEventDecoder(stream).Decode(); err == nil {
			require.NotNil(t, object)
		}
	})
}
