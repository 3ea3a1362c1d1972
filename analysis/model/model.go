// Package model has the compact types in which the guard keeps a cluster's objects, and the faults that are found in them.
package model

// Filter returns a new slice with the items that satisfy keep.
func Filter[S ~[]E, E any](items S, keep func(E) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
