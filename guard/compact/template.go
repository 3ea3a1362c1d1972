package compact

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/apis"
)

// nonConfidentialPath matches the paths whose values may be shown and stored. Any other string, including a new Kubernetes field, may be confidential.
var nonConfidentialPath = regexp.MustCompile(`^(labels|nodeSelector|affinity|tolerations|topologySpreadConstraints|overhead|readinessGates|securityContext)[.\[]|` +
	`^(dnsPolicy|restartPolicy|schedulerName|serviceAccountName|priorityClassName|runtimeClassName)$|` +
	`\]\.(image|image\.reference|imagePullPolicy|restartPolicy|mountPath|protocol)$|\]\.(resources|securityContext)\.|^resources\.|` +
	`\.(name|key|secretName|claimName|storageClassName|sizeLimit|secretProviderClass|resourceClaim(Template)?Name|fieldPath)$|` +
	`\.(httpGet\.(path|port|scheme)|tcpSocket\.port|grpc\.service|hostPath\.path)$`)

// driverOptionPath matches the volume fields whose keys the driver defines.
var driverOptionPath = regexp.MustCompile(`\.(volumeAttributes|options)\.`)

// quantityPath matches the paths of a PodSpec's Quantity fields.
var quantityPath = regexp.MustCompile(`^(overhead|resources\.(requests|limits))\.|` +
	`\]\.(ephemeral\.volumeClaimTemplate\.spec\.)?resources\.(requests|limits)\.|\]\.(emptyDir\.sizeLimit|(valueFrom\.)?resourceFieldRef\.divisor)$`)

// hashValue returns an HMAC of value that is comparable only within this process: its key is random and never stored.
var hashValue = func() func(string) string {
	key := []byte(rand.Text())
	return func(value string) string {
		digest := hmac.New(sha256.New, key)
		digest.Write([]byte(value))
		return model.Hidden + hex.EncodeToString(digest.Sum(nil)[:8])
	}
}()

// FlattenTemplate flattens rs's template without the metadata that its controller added. It returns nil if the template has no containers.
func FlattenTemplate(rs *appsv1.ReplicaSet) model.Template {
	if len(rs.Spec.Template.Spec.Containers) == 0 {
		return nil
	}
	pod := fit.NewPodFromTemplate(&rs.Spec.Template, "", "")
	var ephemeral rolloutsv1.PodTemplateMetadata
	_ = json.Unmarshal([]byte(rs.Annotations[ephemeralMetadata]), &ephemeral) // usually absent
	maps.DeleteFunc(pod.Labels, func(key, _ string) bool { _, added := ephemeral.Labels[key]; return added })
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { _, added := ephemeral.Annotations[key]; return added })
	return FlattenPod(pod)
}

// FlattenPod flattens a pod's labels, annotations and spec.
func FlattenPod(pod *corev1.Pod) model.Template {
	spec := pod.Spec.DeepCopy()
	spec.DeprecatedServiceAccount, spec.ServiceAccountName = "", cmp.Or(spec.ServiceAccountName, "default") //nolint:staticcheck // manifests can still set serviceAccount
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		// Argo Rollouts' own anti-affinity contains stable's hash, so it differs in every revision.
		isOwn := func(term corev1.PodAffinityTerm) bool {
			return strings.HasPrefix(metav1.FormatLabelSelector(term.LabelSelector), apis.RolloutHashLabel)
		}
		required, preferred := &a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, &a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*required = slices.DeleteFunc(*required, isOwn)
		*preferred = slices.DeleteFunc(*preferred, func(term corev1.WeightedPodAffinityTerm) bool { return isOwn(term.PodAffinityTerm) })
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	utilruntime.Must(err)
	t := model.Template{}
	for key, value := range fields {
		flatten(t, key, value)
	}
	// The DaemonSet controller pins each pod to its node with matchFields.
	maps.DeleteFunc(t, func(path, _ string) bool { return strings.Contains(path, ".matchFields[") })
	for key, value := range pod.Labels {
		if !strings.HasSuffix(key, appsv1.DefaultDeploymentUniqueLabelKey) {
			flatten(t, "labels."+key, value)
		}
	}
	for key, value := range pod.Annotations {
		t["annotations."+key] = hashValue(value)
	}
	return t
}

// flatten adds value's leaves to t. It walks JSON to cover the fields of every API version. A list item's key is its name, or else its index.
func flatten(t model.Template, path string, value any) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range v {
			flatten(t, path+"."+key, field)
		}
	case []any:
		flattenList(t, path, v)
	case string:
		if quantityPath.MatchString(path) {
			if quantity, err := resource.ParseQuantity(v); err == nil {
				v = canonicalizeQuantity(quantity)
			}
		}
		if !nonConfidentialPath.MatchString(path) || driverOptionPath.MatchString(path) && !strings.HasSuffix(path, ".secretProviderClass") {
			t[Intern(path)] = Intern(hashValue(v))
		} else {
			t[Intern(path)] = Intern(removeQuery(safetext.Redact(v)))
		}
	default:
		t[Intern(path)] = Intern(fmt.Sprint(v))
	}
}

func flattenList(t model.Template, path string, items []any) {
	var scalars []string
	for i, item := range items {
		object, isObject := item.(map[string]any)
		if !isObject {
			scalars = append(scalars, fmt.Sprint(item))
			continue
		}
		name, _ := object["name"].(string)
		if _, taken := t[path+"["+name+"].name"]; name == "" || taken {
			name = strconv.Itoa(i)
		}
		flatten(t, path+"["+name+"]", object)
	}
	if scalars != nil {
		flatten(t, path, strings.Join(scalars, ","))
	}
}

// removeQuery removes the query of a probe's path, which may contain a credential.
func removeQuery(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}
