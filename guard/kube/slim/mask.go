package slim

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/guard/compact"
)

// mask holds a rule for each field number of a protobuf message. Fields without a rule are kept.
type mask []fieldRule

type fieldRule struct {
	// drop omits the field, and digest replaces a PodSpec with its hash.
	drop, digest bool
	nested       mask
	// keyPrefix, if set, keeps the map entries whose keys start with it.
	keyPrefix []byte
}

// digestSuffix ends the path of a field to hash.
const digestSuffix = "#"

// addPath adds a path such as "Spec.{Containers InitContainers}.Env" to the mask of message.
// A path that ends like "Labels!app" keeps the entries whose keys start with "app".
func (m mask) addPath(message reflect.Type, path string) mask {
	for message.Kind() != reflect.Struct {
		message = message.Elem()
	}
	names, rest, hasRest := strings.Cut(path, ".")
	names, keys, _ := strings.Cut(names, "!")
	names, isDigest := strings.CutSuffix(names, digestSuffix)
	for name := range strings.FieldsSeq(strings.Trim(names, "{}")) {
		declared, found := message.FieldByName(name)
		if !found {
			panic(fmt.Sprintf("%s has no field %s", message, name))
		}
		number, err := strconv.Atoi(strings.Split(declared.Tag.Get("protobuf"), ",")[1])
		utilruntime.Must(err)
		m = append(m, make(mask, max(0, number+1-len(m)))...)
		if hasRest {
			m[number].nested = m[number].nested.addPath(declared.Type, rest)
		} else {
			m[number] = fieldRule{drop: !isDigest, digest: isDigest, keyPrefix: []byte(keys)}
		}
	}
	return m
}

// prune appends to kept the fields of message that m keeps.
func (m mask) prune(kept, message []byte) (_ []byte, err error) {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		encodedField, f := message[:size], fieldRule{}
		if message = message[size:]; int(number) < len(m) && wireType == protowire.BytesType {
			f = m[number]
		}
		switch {
		case len(f.keyPrefix) > 0 && bytes.HasPrefix(findField(fieldValue(encodedField), entryKey), f.keyPrefix):
			kept = append(kept, encodedField...)
		case f.drop:
		case f.digest:
			kept = protowire.AppendBytes(protowire.AppendTag(kept, number, wireType), encodeDigest(fieldValue(encodedField)))
		case f.nested != nil:
			// The length is known only after pruning, so a fixed-size varint is reserved for it.
			kept = append(protowire.AppendTag(kept, number, wireType), make([]byte, lengthSize)...)
			start := len(kept)
			if kept, err = f.nested.prune(kept, fieldValue(encodedField)); err != nil {
				return nil, err
			}
			putLength(kept[start-lengthSize:], len(kept)-start)
		default:
			kept = append(kept, encodedField...)
		}
	}
	return kept, nil
}

const lengthSize = 4

func putLength(into []byte, length int) {
	n := uint32(length) //nolint:gosec // maxObjectSize fits in the 28 bits of the varint
	binary.LittleEndian.PutUint32(into, 0x00808080|n&0x7f|n<<1&0x7f00|n<<2&0x7f0000|n<<3&0x7f000000)
}

// fieldValue returns the value of a validated length-delimited field.
func fieldValue(encodedField []byte) []byte {
	_, _, tagSize := protowire.ConsumeTag(encodedField)
	value, _ := protowire.ConsumeBytes(encodedField[tagSize:])
	return value
}

// findField returns the value of the length-delimited field target, or nil.
func findField(message []byte, target protowire.Number) []byte {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == target && wireType == protowire.BytesType {
			return fieldValue(message[:size])
		}
		message = message[size:]
	}
	return nil
}

// encodeDigest returns an encoded PodSpec that holds only the hash of podSpec.
func encodeDigest(podSpec []byte) []byte {
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: strconv.FormatUint(compact.HashPodSpec(podSpec), 16)}}}
	encoded, err := spec.Marshal()
	utilruntime.Must(err)
	return encoded
}
