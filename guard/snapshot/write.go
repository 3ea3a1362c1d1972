package snapshot

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

// JSONOptions select the semantics that the struct tags of Kubernetes' types assume. They also accept invalid UTF-8.
var JSONOptions = jsonv1.DefaultOptionsV1()

// yamlControlCharacter matches the characters that a JSON string may hold unescaped, and a YAML parser rejects or folds.
var yamlControlCharacter = regexp.MustCompile(`[\x7f-\x9f\x{fffe}\x{ffff}]`)

// MarshalYAML encodes value as YAML, by its JSON struct tags.
func MarshalYAML[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value, JSONOptions)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(yamlControlCharacter.ReplaceAllFunc(text, func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, []rune(string(c))[0]) }))
}

// WriteFile writes s as a YAML stream. policy selects the dependency failures to include.
func (r *Recorder) WriteFile(out io.Writer, s *model.Snapshot, policy config.Policy, takenAt time.Time) error {
	var deleted []runtime.Object // written first, so that a Node of the same name replaces it
	for _, node := range s.Cluster.DeletedNodes {
		deleted = append(deleted, compact.ExpandNode(node))
	}
	return writeObjects(out, r.buildInfo(s, policy, takenAt), append(deleted, r.selectObjects(s)...), "---\n%s", MarshalYAML)
}

func (r *Recorder) buildInfo(s *model.Snapshot, policy config.Policy, takenAt time.Time) *apis.SnapshotInfo {
	info := &apis.SnapshotInfo{
		TakenAt: metav1.NewTime(takenAt), GuardNamespace: r.GuardNamespace, WorkloadDetails: cmp.Or(s.WorkloadDetails, &model.WorkloadDetails{}),
		Unread: sets.List(s.Unread), Read: sets.List(optInResources.Difference(s.Unread)),
	}
	for _, dependency := range analysis.EvaluateOnce(s, policy, takenAt).SuspectDependencies {
		info.DependencyFailures = append(info.DependencyFailures, s.DependencyFailures[dependency]...)
	}
	return info
}

// writeObjects prints info and then masked copies of objects, grouped by kind, each with format.
func writeObjects(out io.Writer, info *apis.SnapshotInfo, objects []runtime.Object, format string, marshal func(runtime.Object) ([]byte, error)) error {
	var copies []runtime.Object
	for _, object := range slices.Insert(objects, 0, runtime.Object(info)) {
		gvks, _, err := apis.Scheme.ObjectKinds(object)
		if err != nil {
			return err
		}
		object = object.DeepCopyObject()
		object.GetObjectKind().SetGroupVersionKind(gvks[0])
		compact.MaskMessages(object, info.WorkloadDetails.Masker)
		copies = append(copies, object)
	}
	slices.SortStableFunc(copies[1:], func(a, b runtime.Object) int {
		return cmp.Compare(b.GetObjectKind().GroupVersionKind().Kind, a.GetObjectKind().GroupVersionKind().Kind)
	})
	for _, object := range copies {
		document, err := marshal(object)
		if err == nil {
			_, err = fmt.Fprintf(out, format, document)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
