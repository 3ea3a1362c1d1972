package compact

import (
	"hash/maphash"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

var digestSeed = maphash.MakeSeed()

// HashTemplate is equal for two templates that the Deployment controller treats as equal. It is 0 for one without containers.
func HashTemplate(template corev1.PodTemplateSpec) model.Digest {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	metadata, metadataErr := template.ObjectMeta.Marshal()
	spec, specErr := template.Spec.Marshal()
	if metadataErr != nil || specErr != nil || len(template.Spec.Containers) == 0 {
		return 0
	}
	return model.Digest(maphash.Comparable(digestSeed, [2]uint64{maphash.Bytes(digestSeed, metadata), HashPodSpec(spec)}))
}

// HashPodSpec hashes a protobuf-encoded PodSpec without decoding it. It hashes each Quantity by value,
// so 1Gi equals 1073741824. Empty and nil collections already have the same encoding.
func HashPodSpec(encoded []byte) uint64 {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	podSpecQuantities().write(&hash, encoded)
	return hash.Sum64()
}

// quantityTree holds, by field number, the fields of a protobuf message that contain a Quantity. An empty tree is a Quantity.
type quantityTree map[protowire.Number]quantityTree

var podSpecQuantities = sync.OnceValue(func() quantityTree { return findQuantities(reflect.TypeFor[corev1.PodSpec]()) })

// findQuantities returns nil if t contains no Quantity.
func findQuantities(t reflect.Type) quantityTree {
	const mapEntryValue = 2
	tree := quantityTree{}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return tree
	case kind == reflect.Pointer, kind == reflect.Slice:
		return findQuantities(t.Elem())
	case kind == reflect.Map:
		tree[mapEntryValue] = findQuantities(t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if tag := strings.Split(field.Tag.Get("protobuf"), ","); len(tag) > 1 {
				number, _ := strconv.ParseInt(tag[1], 10, 32)
				tree[protowire.Number(number)] = findQuantities(field.Type)
			}
		}
	}
	if maps.DeleteFunc(tree, func(_ protowire.Number, subtree quantityTree) bool { return subtree == nil }); len(tree) == 0 {
		return nil
	}
	return tree
}

// write adds message to hash. It omits the lengths of the fields in tree, which depend on a Quantity's notation.
func (tree quantityTree) write(hash *maphash.Hash, message []byte) {
	if len(tree) == 0 {
		var quantity resource.Quantity
		if quantity.Unmarshal(message) == nil {
			message = []byte(canonicalizeQuantity(quantity))
		}
	}
	for len(tree) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if subtree := tree[number]; subtree != nil && wireType == protowire.BytesType {
			tagSize := protowire.SizeTag(number)
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			_, _ = hash.Write(message[:tagSize])
			subtree.write(hash, value)
		} else {
			_, _ = hash.Write(message[:size])
		}
		message = message[size:]
	}
	_, _ = hash.Write(message)
	_ = hash.WriteByte(0) // ends the message: no field has the tag 0
}

// canonicalizeQuantity returns the same string for equal quantities: in binary notation
// for a multiple of 1Ki that is not one of 1M, and in decimal notation otherwise.
func canonicalizeQuantity(quantity resource.Quantity) string {
	canonical := resource.Quantity{}
	canonical.Add(quantity) // a copy without the cached string
	canonical.Format = resource.DecimalSI
	if value := quantity.Value(); value%1024 == 0 && value%1e6 != 0 && quantity.CmpInt64(value) == 0 {
		canonical.Format = resource.BinarySI
	}
	return canonical.String()
}
