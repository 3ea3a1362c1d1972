package model

import "regexp"

// Subject is the part of a pod template that a fault is about.
type Subject struct {
	// Fields matches the paths, in a Template, of the fields that bear on it.
	Fields *regexp.Regexp
	// Container, if set, excludes the fields of other containers.
	Container string
	// Name is what the fault is about, such as an image or a Secret, and
	// NamedBy matches the paths of the fields that can name such a thing.
	Name    string
	NamedBy *regexp.Regexp
	// UnchangedText completes "stable …" if none of that has changed. It is empty for a fault that any change could cause.
	UnchangedText string
	// Denial is an admission error whose text is the only indication of the fields.
	Denial string

	// Resource is set if Name is that of an object which does not exist.
	Resource Resource
	// Dependency is set if the fault may be a failure of that dependency.
	Dependency Dependency
}

// CompileFields compiles a pattern for Subject. It matches whole segments at the end
// of a path, or in its middle.
func CompileFields(names string) *regexp.Regexp {
	return regexp.MustCompile(`(^|\.)(` + names + `)($|[.\[])`)
}

// Patterns for Fields that several kinds of fault share.
const (
	// ContainerNameField changes when one is added or removed.
	ContainerNameField = `(initC|c)ontainers\[[^\]]*\]\.name`
	ResourceFields     = `resources|overhead|` + ContainerNameField
	PlacementFields    = `nodeSelector|affinity|tolerations|nodeName|runtimeClassName|schedulerName`
)

var containerPath = regexp.MustCompile(`^(?:initC|c)ontainers\[([^\]]*)\]`)

// ContainerOf returns the name of the container that path belongs to; empty if none.
func ContainerOf(path string) string {
	if match := containerPath.FindStringSubmatch(path); match != nil {
		return match[1]
	}
	return ""
}

// Covers reports whether a field bears on the fault.
func (s Subject) Covers(path string) bool {
	container := ContainerOf(path)
	return s.Fields != nil && s.Fields.MatchString(path) && (s.Container == "" || container == "" || container == s.Container)
}
