package change

import (
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Release has three forms of a pod spec: stable's template, the new template, and a new pod after admission.
type Release struct {
	stable, desired, admitted model.Template
	// Changes are the differences between the two templates.
	Changes []Change
}

// NewRelease accepts nil.
func NewRelease(b *model.WorkloadDetails) Release {
	if b == nil {
		return Release{}
	}
	r := Release{stable: b.Stable, desired: b.New, admitted: b.Admitted}
	if r.IsKnown() {
		r.Changes = Diff(r.stable, r.desired)
	}
	return r
}

// Unchanged returns the release with stable's template on both sides.
func (r Release) Unchanged() Release { return Release{stable: r.stable, desired: r.stable} }

// IsKnown reports whether both templates were read.
func (r Release) IsKnown() bool { return r.stable != nil && r.desired != nil }

// Origin is where the subject of a fault comes from.
type Origin int

// The origins.
const (
	Unknown   Origin = iota // no relevant change is known; treated as the release's
	Changed                 // the release has changed it
	Unchanged               // stable has it too
	Injected                // admission has added it
)

// Trace finds the origin of a subject, with the changes that make it Changed or Injected.
func (r Release) Trace(s model.Subject) (Origin, []Change) {
	if injected := r.findInjectedItem(s); injected != nil {
		return Injected, injected
	}
	// A field that admission has overridden does not count as the release's change.
	relevant := model.Filter(r.Changes, func(c Change) bool { return s.Covers(c.Field) && !r.isOverridden(c.Field) })
	named, inStable := r.traceName(s)
	switch relevant = append(named, relevant...); {
	case s.Denial != "":
		return r.traceDenial(s.Denial)
	case len(relevant) > 0:
		return Changed, relevant
	case !r.IsKnown() || s.UnchangedText == "" || s.Name != "" && !inStable:
		return Unknown, nil
	}
	if injected := r.findInjectedValues(s); injected != nil {
		return Injected, injected
	}
	return Unchanged, nil
}

// traceName follows a name from the pod back to the template, since a webhook
// may have rewritten it, and looks for it in stable's.
func (r Release) traceName(s model.Subject) (changes []Change, inStable bool) {
	for _, path := range r.findNamePaths(s) {
		name, inTemplate := r.desired[path]
		if inTemplate && len(findPaths(r.stable, s.NamedBy, name)) > 0 {
			return nil, true
		}
		changes = append(changes, model.Filter(r.Changes, func(c Change) bool { return c.Field == path })...)
	}
	return changes, false
}

func (r Release) findNamePaths(s model.Subject) []string {
	if s.Name == "" {
		return nil
	}
	if paths := findPaths(r.desired, s.NamedBy, s.Name); len(paths) > 0 {
		return paths
	}
	return findPaths(r.admitted, s.NamedBy, s.Name)
}

func findPaths(t model.Template, field *regexp.Regexp, value string) (paths []string) {
	for path, actual := range t {
		if actual == value && field.MatchString(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// findInjectedItem returns non-nil if the subject's container, or its name, is not in the template at all.
func (r Release) findInjectedItem(s model.Subject) []Change {
	if r.desired == nil {
		return nil
	}
	paths := r.findNamePaths(s)
	for _, list := range []string{"containers", "initContainers"} {
		if path := list + "[" + s.Container + "].name"; r.admitted[path] != "" && r.desired[path] == "" {
			paths = []string{path}
		}
	}
	if len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return r.desired[path] != "" }) {
		return nil
	}
	return Diff(nil, model.Template{paths[0]: r.admitted[paths[0]]})
}

// overridable matches the fields that a VerticalPodAutoscaler or a webhook may override.
var overridable = model.CompileFields(`resources|nodeSelector|schedulerName|nodeAffinity`)

func (r Release) isOverridden(path string) bool {
	value, set := r.admitted[path]
	_, inTemplate := r.desired[path]
	return set && inTemplate && value != r.desired[path] && overridable.MatchString(path)
}

func (r Release) findInjectedValues(s model.Subject) []Change {
	if r.admitted == nil {
		return nil
	}
	return model.Filter(Diff(r.desired, r.admitted), func(c Change) bool { return s.Covers(c.Field) && overridable.MatchString(c.Field) })
}

// routineFields are the fields that most releases change, each with the words that a denial would use for it.
var routineFields = []struct{ field, words *regexp.Regexp }{
	{regexp.MustCompile(`\]\.image$`), regexp.MustCompile(`(?i)\b(images?|tags?|digests?|sign(ed|atures?)|attest\w*|vulnerab\w*)\b`)},
	{regexp.MustCompile(`\.env\[[^\]]*\]\.value$`), regexp.MustCompile(`(?i)\benv(ironment)?\b`)},
	{regexp.MustCompile(`^annotations\.`), regexp.MustCompile(`(?i)\bannotations?\b`)},
}

var (
	// objectName matches the names of the policy and of the denied object.
	objectName = regexp.MustCompile(`(?i:webhook|policy|binding|pods?) ["'][^"'\s]*["']|\b[A-Z]\w+/\S+`)
	// possibleName matches any other word that a user may have chosen: one in quotes, or with a hyphen.
	possibleName = regexp.MustCompile(`"[^"\s]*"|'[^'\s]*'|\w+(-\w+)+`)
)

// traceDenial returns Changed if the denial mentions a changed field,
// Unchanged if the release changed only routineFields, and otherwise Unknown.
func (r Release) traceDenial(denial string) (Origin, []Change) {
	denial = objectName.ReplaceAllString(denial, "")
	origin, withoutNames := Unchanged, possibleName.ReplaceAllString(denial, "")
	var mentioned []Change
	for _, c := range r.Changes {
		i := slices.IndexFunc(routineFields, func(row struct{ field, words *regexp.Regexp }) bool { return row.field.MatchString(c.Field) })
		if i < 0 || i == 0 && Repository(c.From) != Repository(c.To) {
			origin = Unknown
		}
		if i >= 0 && routineFields[i].words.MatchString(withoutNames) || mentionsChange(denial, c) {
			mentioned = append(mentioned, c)
		}
	}
	switch {
	case mentioned != nil:
		return Changed, mentioned
	case !r.IsKnown():
		return Unknown, nil
	}
	return origin, nil
}

var lastSegment = regexp.MustCompile(`(?:^(?:labels|annotations)\.(.*)|\.env\[([^\]]*)\].*|(\w+)(?:\[\d+\])?)$`)

// mentionsChange reports whether denial contains the field's name or its new value.
func mentionsChange(denial string, c Change) bool {
	const minWordLength = 4 // shorter words match by chance
	words := []string{c.To}
	if match := lastSegment.FindStringSubmatch(c.Field); match != nil && !slices.Contains([]string{"name", "value", "image"}, match[3]) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= minWordLength && word != "true" && word != "false" && strings.Contains(denial, word)
	})
}

// Repository is an image's name without its tag or digest.
func Repository(image string) string {
	if named, err := reference.ParseNormalizedNamed(image); err == nil {
		return named.Name()
	}
	return image
}

// OnlyTags reports whether the changes are all to the tags of images.
func OnlyTags(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool {
		return !routineFields[0].field.MatchString(c.Field) || Repository(c.From) != Repository(c.To)
	})
}

// NewImages lists the images that are in the new template and not in stable's.
func (r Release) NewImages() (images []string) {
	field := routineFields[0].field
	for path, image := range r.desired {
		if field.MatchString(path) && len(findPaths(r.stable, field, image)) == 0 {
			images = append(images, image)
		}
	}
	return images
}
