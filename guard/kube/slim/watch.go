package slim

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// EventDecoder is a watch.Decoder for one kind.
type EventDecoder struct {
	body      io.Closer
	stream    *bufio.Reader
	newObject func() runtime.Object
	frame     []byte
	decoder   Decoder
}

// NewEventDecoder takes ownership of body.
func NewEventDecoder(body io.ReadCloser, newObject func() runtime.Object) *EventDecoder {
	return &EventDecoder{body: body, stream: bufio.NewReader(body), newObject: newObject, decoder: Decoder{Projection: ForCompaction}}
}

// Close ends the watch.
func (e *EventDecoder) Close() { _ = e.body.Close() }

// Decode waits for the next event.
func (e *EventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	first, err := e.stream.Peek(1)
	if err != nil {
		return "", nil, err
	}
	next := e.readProtobufFrame
	if first[0] == '{' { // as the first byte of a length prefix, it would mean 2 GB
		next = e.readJSONLine
	}
	changeType, raw, err := next()
	if err != nil {
		return "", nil, err
	}
	object := e.newObject()
	if changeType == watch.Error {
		object = &metav1.Status{}
	}
	return changeType, object, e.decoder.Decode(raw, object)
}

// readProtobufFrame reads one length-prefixed event.
func (e *EventDecoder) readProtobufFrame() (watch.EventType, []byte, error) {
	var length uint32
	if err := binary.Read(e.stream, binary.BigEndian, &length); err != nil {
		return "", nil, err
	} else if length > maxObjectSize {
		return "", nil, errTooLarge
	}
	e.frame = slices.Grow(e.frame[:0], int(length))[:length]
	_, err := io.ReadFull(e.stream, e.frame)
	return watch.EventType(findField(e.frame, eventType)), findField(findField(e.frame, eventObject), extensionRaw), err
}

// readJSONLine reads one newline-terminated event.
func (e *EventDecoder) readJSONLine() (watch.EventType, []byte, error) {
	e.frame = e.frame[:0]
	for more := true; more; {
		part, isPrefix, err := e.stream.ReadLine()
		if e.frame, more = append(e.frame, part...), isPrefix; err != nil {
			return "", nil, err
		} else if len(e.frame) > maxObjectSize {
			return "", nil, errTooLarge
		}
	}
	// The API server's field order locates the object without parsing it.
	rest, hasPrefix := bytes.CutPrefix(e.frame, []byte(`{"type":"`))
	if changeType, object, found := bytes.Cut(rest, []byte(`","object":`)); hasPrefix && found && bytes.HasSuffix(object, []byte("}}")) {
		return watch.EventType(changeType), object[:len(object)-1], nil
	}
	var event metav1.WatchEvent
	err := json.Unmarshal(e.frame, &event, lenientOptions)
	return watch.EventType(event.Type), event.Object.Raw, err
}
