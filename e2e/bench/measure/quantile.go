package measure

import (
	"cmp"
	"math"
	"slices"
)

// Quantile returns the nearest-rank quantile q, which is always an element of values, or zero if
// values is empty.
func Quantile[T cmp.Ordered](values []T, q float64) (value T) {
	if len(values) == 0 {
		return value
	}
	rank := int(math.Ceil(q * float64(len(values))))
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}

// Median returns the 0.5 quantile of values.
func Median[T cmp.Ordered](values []T) T { return Quantile(values, 0.5) }

// Map returns the result of transform for each of items.
func Map[Item, Result any](items []Item, transform func(Item) Result) []Result {
	results := make([]Result, len(items))
	for i, item := range items {
		results[i] = transform(item)
	}
	return results
}
