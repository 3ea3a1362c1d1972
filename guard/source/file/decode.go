package file

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/preflight"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
)

const maxListDepth = 4

var (
	podSpec = regexp.MustCompile(`"(containers|container|containerSet|podTemplate)"\s*:\s*[\[{]`)
	// podlessKind matches the kinds that contain pod fields but run no pods.
	podlessKind = regexp.MustCompile(`^CustomResourceDefinition$|Policy$|Template$`)
)

// decodeObject uses implied if raw has no kind, as the items of the API server's typed lists do not.
func decodeObject(raw jsontext.Value, implied metav1.TypeMeta, depth int, visit func(runtime.Object)) error {
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	if raw[0] != '{' {
		return errors.New("it is not a Kubernetes object; give a manifest, or what `kubectl get -o yaml` prints")
	}
	header := struct {
		metav1.TypeMeta
		Items jsontext.Value `json:"items"`
	}{TypeMeta: implied}
	// A duplicate name is reported below, with the object's kind and name.
	if err := unmarshal(raw, &header, jsontext.AllowDuplicateNames(true)); err != nil {
		return err
	}
	kind, isList := strings.CutSuffix(header.Kind, "List")
	if isList && header.Items != nil && (kind == "" || apis.Scheme.Recognizes(header.GroupVersionKind())) {
		return decodeItems(raw, metav1.TypeMeta{APIVersion: header.APIVersion, Kind: kind}, depth+1, visit)
	}
	object, err := apis.Scheme.New(header.GroupVersionKind())
	if err := checkServed(header.TypeMeta, object); err != nil {
		return fmt.Errorf("%s: %w", describeObject(header.Kind, raw), err)
	}
	if runtime.IsNotRegisteredError(err) {
		if header.GroupVersionKind().Group == apis.Guard.Group {
			return fmt.Errorf("%s %s is from a newer rollout-guard; upgrade to read it", header.APIVersion, header.Kind)
		}
		// Its schema is unknown, so a field of another type is not an error.
		foreign := &preflight.Foreign{HasPods: podSpec.Match(raw) && !podlessKind.MatchString(header.Kind)}
		if _ = json.Unmarshal(raw, foreign, lenientOptions); header.Kind != "" {
			visit(foreign)
		}
		return nil
	}
	if err == nil {
		err = unmarshal(raw, object)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", describeObject(header.Kind, raw), err)
	}
	visit(object)
	return nil
}

func describeObject(kind string, raw jsontext.Value) string {
	var named struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(raw, &named, lenientOptions) // an invalid name stays empty
	return strings.TrimSuffix(fmt.Sprintf("%s %.253q", kind, named.Metadata.Name), ` ""`)
}

// oldestMinor is the minor version of the oldest supported Kubernetes.
const oldestMinor = 29

// checkServed rejects an apiVersion that no supported cluster serves, since such a workload would otherwise be skipped. object may be nil.
func checkServed(meta metav1.TypeMeta, object runtime.Object) error {
	given := meta.GroupVersionKind()
	served, err := apis.KindOf(apis.ResourceOf(meta.Kind))
	// Other API groups have kinds of the same names.
	isSameGroup := given.Group == served.Group || given.Group == "" || given.Group == "extensions"
	if err == nil && isSameGroup && given != served && kinds.ReleaseOf(apis.New(apis.ResourceOf(meta.Kind))) != nil {
		return fmt.Errorf("no cluster serves it under apiVersion %.80q; use %s", meta.APIVersion, served.GroupVersion())
	}
	if old, is := object.(interface{ APILifecycleRemoved() (major, minor int) }); is {
		if _, minor := old.APILifecycleRemoved(); minor <= oldestMinor {
			return fmt.Errorf("its apiVersion %s was removed in Kubernetes 1.%d", meta.APIVersion, minor)
		}
	}
	return nil
}

func decodeItems(raw jsontext.Value, implied metav1.TypeMeta, depth int, visit func(runtime.Object)) error {
	if depth > maxListDepth {
		return fmt.Errorf("its Lists are nested more than %d deep", maxListDepth)
	}
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := unmarshal(raw, &list); err != nil {
		return err
	}
	for i, item := range list.Items {
		if err := decodeObject(item, implied, depth, visit); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}
