package inventory

import (
	"reflect"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// table holds the compact form of one kind of object, by name and by group.
type table[T comparable] struct {
	rows   map[key]*row[T]
	groups map[string][]*row[T]
	// describeChange maps a row to the verdicts that depend on it.
	describeChange func(*row[T]) Change
	// tombstone, if set, returns the value that replaces that of a deleted object.
	tombstone func(T) T
}

type key = types.NamespacedName

// row is one object. Its value is immutable once it is stored.
type row[T comparable] struct {
	table *table[T]
	key
	// value is zero for an irrelevant object.
	value T
	// parent is the owner or, for an Event, the involved object. It is interned.
	parent unique.Handle[parent]
	source Source
	// listed marks the rows to keep during a Replace.
	listed bool
}

type parent struct {
	kind, name string
	uid        types.UID
}

func newTable[T comparable](describeChange func(*row[T]) Change) *table[T] {
	return &table[T]{rows: map[key]*row[T]{}, groups: map[string][]*row[T]{}, describeChange: describeChange}
}

// get returns the zero value if there is no such row.
func (t *table[T]) get(namespace, name string) (value T) {
	if r := t.rows[key{Namespace: namespace, Name: name}]; r != nil {
		value = r.value
	}
	return value
}

// getParent returns the zero value if there is no such row.
func (t *table[T]) getParent(name key) parent {
	if r := t.rows[name]; r != nil {
		return r.parent.Value()
	}
	return parent{}
}

// listGroup returns the children of the parent with the UID name, or the parentless objects of the namespace name.
func (t *table[T]) listGroup(name string) []T {
	rows := t.groups[name]
	if len(rows) == 0 {
		return nil
	}
	values := make([]T, len(rows))
	for i, r := range rows {
		values[i] = r.value
	}
	return values
}

func (r *row[T]) groupName() string {
	if uid := r.parent.Value().uid; uid != "" {
		return string(uid)
	}
	return r.Namespace
}

func (r *row[T]) put(source Source, notify func(Change)) {
	t, group := r.table, r.groupName()
	r.source = source
	old := t.rows[r.key]
	var none T
	switch {
	case r.value == none:
		r.remove(notify)
		return
	case r.equals(old):
		old.source = source
		return // only fields that compaction drops have changed
	case old != nil && old.groupName() == group:
		t.groups[group][slices.Index(t.groups[group], old)] = r
	default:
		r.remove(notify)
		t.groups[group] = append(t.groups[group], r)
	}
	t.rows[r.key] = r
	notify(t.describeChange(r))
}

func (r *row[T]) equals(other *row[T]) bool {
	return other != nil && other.parent == r.parent && reflect.DeepEqual(other.value, r.value)
}

func (r *row[T]) deduplicate() Entry {
	if old := r.table.rows[r.key]; r.equals(old) {
		return old
	}
	return r
}

func (r *row[T]) remove(notify func(Change)) {
	t := r.table
	old := t.rows[r.key]
	if old == nil {
		return
	}
	delete(t.rows, r.key)
	group := old.groupName()
	if rest := slices.DeleteFunc(t.groups[group], func(other *row[T]) bool { return other == old }); len(rest) > 0 {
		t.groups[group] = rest
	} else {
		delete(t.groups, group)
	}
	notify(t.describeChange(old))
}

// delete removes the row of a deleted object, or replaces it with a tombstone.
func (r *row[T]) delete(notify func(Change)) {
	if old := r.table.rows[r.key]; old != nil && r.table.tombstone != nil {
		(&row[T]{table: r.table, key: r.key, parent: old.parent, value: r.table.tombstone(old.value)}).put(noSource, notify)
	} else {
		r.remove(notify)
	}
}

func (r *row[T]) name() key           { return r.key }
func (r *row[T]) ownerTable() sweeper { return r.table }

// sweep deletes the rows of source that are not in keep.
func (t *table[T]) sweep(source Source, keep []Entry, notify func(Change)) {
	for _, entry := range keep {
		if r := t.rows[entry.name()]; r != nil {
			r.listed = true
		}
	}
	for _, r := range t.rows {
		if r.source == source && !r.listed {
			r.delete(notify)
		}
		r.listed = false
	}
}

// GetObjectKind and DeepCopyObject implement runtime.Object, so that a reflector can list rows.

func (*row[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (r *row[T]) DeepCopyObject() runtime.Object { return r }
