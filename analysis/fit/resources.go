package fit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amount is a quantity of one resource in the scheduler's units: millicores for CPU, and whole units otherwise.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// NewAmount converts a quantity to the scheduler's units.
func NewAmount(name corev1.ResourceName, quantity resource.Quantity) Amount {
	if name == corev1.ResourceCPU {
		return Amount{name, quantity.MilliValue()}
	}
	return Amount{name, quantity.Value()}
}

// FormatValue formats the value without the resource name: "0.5", "7.6Gi".
func (a Amount) FormatValue() string {
	switch {
	case a.Name == corev1.ResourceCPU:
		return strconv.FormatFloat(float64(a.Value)/1000, 'f', -1, 64)
	case a.Name == corev1.ResourceMemory, a.Name == corev1.ResourceEphemeralStorage,
		strings.HasPrefix(string(a.Name), corev1.ResourceHugePagesPrefix):
		return formatBinarySize(a.Value)
	default:
		return strconv.FormatInt(a.Value, 10)
	}
}

// String formats the value with the resource name: "64 CPUs", "2Gi of memory".
func (a Amount) String() string {
	switch {
	case a.Name != corev1.ResourceCPU:
		return a.FormatValue() + " of " + string(a.Name)
	case a.Value == 1000:
		return "1 CPU"
	default:
		return a.FormatValue() + " CPUs"
	}
}

// formatBinarySize rounds down, so that a size suggested in a remedy fits.
func formatBinarySize(bytes int64) string {
	size, unit := float64(bytes), ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti"} {
		if size < 1024 {
			break
		}
		size, unit = size/1024, larger
	}
	return strconv.FormatFloat(math.Floor(size*100)/100, 'f', -1, 64) + unit
}

// Resources are non-zero amounts, sorted by name. A short slice is smaller and faster to search than a map.
type Resources []Amount

// NewResources converts a resource list.
func NewResources(list corev1.ResourceList) Resources {
	resources := make(Resources, 0, len(list))
	for name, quantity := range list {
		if !quantity.IsZero() {
			resources = append(resources, NewAmount(name, quantity))
		}
	}
	slices.SortFunc(resources, func(a, b Amount) int { return cmp.Compare(a.Name, b.Name) })
	return resources
}

// Get returns the amount of the resource name, which is zero if it is absent.
func (r Resources) Get(name corev1.ResourceName) Amount {
	if i := slices.IndexFunc(r, func(amount Amount) bool { return amount.Name == name }); i >= 0 {
		return r[i]
	}
	return Amount{Name: name}
}

// Satisfies reports whether r has at least the requested amount.
func (r Resources) Satisfies(requested Amount) bool {
	return r.Get(requested.Name).Value >= requested.Value
}

// SatisfiesAll reports whether r satisfies all of requests.
func (r Resources) SatisfiesAll(requests Resources) bool {
	return !slices.ContainsFunc(requests, func(requested Amount) bool { return !r.Satisfies(requested) })
}
