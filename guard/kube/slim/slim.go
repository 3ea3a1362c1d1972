// Package slim decodes only the fields of an object that its reader needs. Most of a pod is managed fields,
// env and mounts, so this saves most of the CPU time of a watch. It prunes the protobuf, then calls the generated Unmarshal.
package slim

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// protobufMagic precedes the runtime.Unknown envelope of a protobuf response.
var protobufMagic = []byte("k8s\x00")

// Field numbers of runtime.Unknown, any list, metav1.WatchEvent, runtime.RawExtension and a map entry.
const (
	unknownRaw             = 2
	listMeta, listItem     = 1, 2
	eventType, eventObject = 1, 2
	extensionRaw           = 1
	entryKey               = 1
)

// Projection is the purpose of a read, which selects the field masks.
type Projection int

// The values of Use.
const (
	AllFields     Projection = iota
	ForCompaction            // for package compact
	ForRecording             // for compact and for a report's snapshot; keeps a pod's env and a ReplicaSet's template
	ForPlacement             // pods, for a fit.ClusterState
)

// Decoder reuses its buffer. Decoded objects refer neither to it nor to the input.
type Decoder struct {
	Projection Projection
	pruned     []byte
}

// Decode decodes protobuf or JSON.
func (d *Decoder) Decode(data []byte, into runtime.Object) error {
	envelope, isProtobuf := bytes.CutPrefix(data, protobufMagic)
	if !isProtobuf {
		return json.Unmarshal(data, into, d.selectOptions(into))
	}
	return d.decodeMessage(findField(envelope, unknownRaw), into)
}

func (d *Decoder) decodeMessage(message []byte, into runtime.Object) error {
	target, ok := into.(unmarshaler)
	if !ok || message == nil {
		return fmt.Errorf("the response is not a protobuf-encoded %T", into)
	}
	if pod, is := into.(*corev1.Pod); is && d.Projection == ForCompaction {
		if err := d.unmarshal(message, settledPodMask, pod); err != nil || isSettled(pod) {
			return err
		}
		pod.Reset()
	}
	return d.unmarshal(message, masks[d.Projection][reflect.TypeOf(into).Elem()], target)
}

type unmarshaler interface{ Unmarshal([]byte) error }

func (d *Decoder) unmarshal(message []byte, m mask, into unmarshaler) (err error) {
	if d.pruned, err = m.prune(d.pruned[:0], message); err != nil {
		return err
	}
	return into.Unmarshal(d.pruned)
}

// maxObjectSize equals client-go's limit.
const maxObjectSize = 16 << 20

var errTooLarge = errors.New("an object in the response exceeds 16 MiB")
