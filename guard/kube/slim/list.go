package slim

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// readerPool has large buffers, because HTTP/2 can send a window update for each read.
var readerPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// ForEachItem calls visit for each item of a list response as it arrives, so only one is in memory at a time.
// With ForCompaction, the item is valid only until visit returns.
func ForEachItem(body io.Reader, use Projection, newObject func() runtime.Object, visit func(runtime.Object)) (metav1.ListMeta, error) {
	stream := readerPool.Get().(*bufio.Reader)
	stream.Reset(body)
	defer func() { stream.Reset(nil); readerPool.Put(stream) }()
	l := &listDecoder{Projection: use, newObject: newObject, visit: visit}
	if start, _ := stream.Peek(len(protobufMagic)); bytes.Equal(start, protobufMagic) {
		return l.readProtobuf(stream)
	}
	return l.readJSON(stream)
}

// listDecoder holds the state of one EachItem call.
type listDecoder struct {
	Decoder
	newObject func() runtime.Object
	visit     func(runtime.Object)
	current   runtime.Object
	// conditions is reused as the backing array of each pod's conditions.
	conditions [6]corev1.PodCondition
}

// decodeItem decodes and visits the next item. With ForCompaction it reuses one object, since even an empty one is large.
func (l *listDecoder) decodeItem(decode func(into runtime.Object) error) error {
	if l.current == nil || l.Projection != ForCompaction {
		l.current = l.newObject()
	} else {
		reflect.ValueOf(l.current).Elem().SetZero()
	}
	if pod, is := l.current.(*corev1.Pod); is && l.Projection == ForCompaction {
		pod.Status.Conditions = l.conditions[:0]
	}
	err := decode(l.current)
	if err == nil {
		l.visit(l.current)
	}
	return err
}

func (l *listDecoder) readProtobuf(stream *bufio.Reader) (meta metav1.ListMeta, err error) {
	var value []byte
	// Skip the runtime.Unknown envelope up to the field that holds the list.
	number, length := protowire.Number(0), len(protobufMagic)
	for err == nil && number != unknownRaw {
		if _, err = stream.Discard(length); err == nil {
			number, length, err = readFieldHeader(stream)
		}
	}
	for rest := length; err == nil && rest > 0; rest -= protowire.SizeTag(number) + protowire.SizeBytes(length) {
		if number, length, err = readFieldHeader(stream); length > maxObjectSize {
			return meta, errTooLarge
		}
		value = slices.Grow(value[:0], length)[:length]
		_, readErr := io.ReadFull(stream, value)
		switch err = errors.Join(err, readErr); {
		case err != nil:
		case number == listMeta:
			err = meta.Unmarshal(value)
		case number == listItem:
			err = l.decodeItem(func(into runtime.Object) error { return l.decodeMessage(value, into) })
		}
	}
	return meta, err
}

// readFieldHeader reads a field's tag and length. All fields of the envelope and the list are length-delimited.
func readFieldHeader(stream *bufio.Reader) (protowire.Number, int, error) {
	tag, tagErr := binary.ReadUvarint(stream)
	length, err := binary.ReadUvarint(stream)
	number, _ := protowire.DecodeTag(tag)
	return number, int(min(length, 1<<31-1)), errors.Join(tagErr, err)
}
