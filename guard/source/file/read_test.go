package file_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
	"github.com/rollout-guard/rollout-guard/guard/source/file"
)

// The files in testdata are from Kubernetes 1.34 with a real kubelet, Argo
// Rollouts and Karpenter, each some time after an update with one fault.
func readTestdata(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return content
}

func loadSnapshot(t *testing.T, content []byte, visit func(runtime.Object)) (*model.Snapshot, time.Time) {
	t.Helper()
	dump, err := file.Load([]string{file.Stdin}, bytes.NewReader(content), "rollout-guard", visit)
	require.NoError(t, err)
	snapshots := model.Filter(dump.Snapshots(), func(s *model.Snapshot) bool { return s.Workload.Kind != "Pod" })
	require.Len(t, snapshots, 1)
	return snapshots[0], dump.Time
}

func evaluateFile(t *testing.T, content []byte) analysis.Verdict {
	t.Helper()
	s, now := loadSnapshot(t, content, nil)
	return analysis.EvaluateOnce(s, config.DefaultPolicy(), now)
}

func TestVerdictsOnRecordedClusters(t *testing.T) {
	for name, expected := range map[string]struct {
		status analysis.Status
		cause  model.Cause
	}{
		"healthy-canary":            {analysis.OK, ""},
		"cpu-above-every-node":      {analysis.Stalled, scheduling.InsufficientResources},
		"storage-class-missing":     {analysis.Stalled, scheduling.VolumeUnbound},
		"quota-used-up":             {analysis.Stalled, diagnose.QuotaExceeded},
		"image-tag-missing":         {analysis.Stalled, diagnose.ImagePull},
		"crash-loop":                {analysis.Stalled, diagnose.CrashLoop},
		"config-map-volume-missing": {analysis.Stalled, diagnose.VolumeMount},
		"karpenter-pool-at-limit":   {analysis.Waiting, scheduling.NodeAffinity},
	} {
		v := evaluateFile(t, readTestdata(t, name+".json"))
		assert.Equal(t, expected.status, v.Status, name)
		assert.Equal(t, expected.cause, v.Cause, name)
		assert.Equal(t, expected.status == analysis.Stalled, v.Abort, name)
	}
	s, now := loadSnapshot(t, readTestdata(t, "blue-green-after-cutover.json"), nil)
	assert.Equal(t, model.TrafficSwitched, analysis.EvaluateOnce(s, config.DefaultPolicy(), now.Add(time.Minute)).AbortWithheld)
}

func TestFileEncodingDoesNotChangeVerdict(t *testing.T) {
	original := readTestdata(t, "image-tag-missing.json")
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	require.NoError(t, json.Unmarshal(original, &list))
	var jsonStream, documents []string
	for _, item := range list.Items {
		document, err := yaml.JSONToYAML(item)
		require.NoError(t, err)
		jsonStream, documents = append(jsonStream, string(item)), append(documents, string(document))
	}
	yamlList, err := yaml.JSONToYAML(original)
	require.NoError(t, err)
	yamlStream := strings.Join(documents, "---\n")
	slices.Reverse(documents)
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}

	for name, content := range map[string]string{
		"a YAML List":                  string(yamlList),
		"YAML documents":               yamlStream,
		"in another order":             strings.Join(documents, "---\n"),
		"JSON documents":               strings.Join(jsonStream, "\n"),
		"JSON between YAML separators": strings.Join(jsonStream, "\n---\n"),
		"CRLF":                         strings.ReplaceAll(yamlStream, "\n", "\r\n"),
		"a byte-order mark":            "\ufeff" + string(original),
		"PowerShell's UTF-16":          utf16(unicode.LittleEndian, strings.ReplaceAll(yamlStream, "\n", "\r\n")),
		"big-endian UTF-16":            utf16(unicode.BigEndian, string(original)),
		"comments and empty documents": "# saved at 3 a.m.\n---\n---\n" + yamlStream + "--- # end\n\n---\nnull\n",
		"unknown kinds":                yamlStream + "---\napiVersion: example.com/v1\nkind: AllowList\nitems: 7\n",
		"kubectl cluster-info dump": jsonStream[0] + "\n==== START logs for container a of pod b/c ====\n{\"kind\": \"Pod\n---\n\xff no line break==== END logs for container a of pod b/c ====\n" +
			strings.Join(jsonStream[1:], "\n"),
		"merged keys and look-alikes": yamlStream + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {labels: &l {a: '1e-99999'}}\ndata: {<<: *l, a: b}\n",
		"another group's Deployment":  yamlStream + "---\n{apiVersion: example.com/v1, kind: Deployment}",
		"wrapped base64":              yamlStream + "---\napiVersion: v1\nkind: Secret\ndata:\n  key: |\n    aHVu\n    dGVy\n",
		"invalid UTF-8":               string(original) + "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"data\":{\"a\":\"caf\xe9\"}}",
		"everything twice":            string(original) + string(original),
		"a List in a List":            `{"apiVersion":"v1","kind":"List","items":[` + string(original) + `]}`,
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, evaluateFile(t, original), evaluateFile(t, []byte(content))) })
	}
}

func TestLoadConvertsEventsV1(t *testing.T) {
	content := readTestdata(t, "cpu-above-every-node.json")
	s, _ := loadSnapshot(t, content, nil)
	i := slices.IndexFunc(s.Groups, func(rs *model.PodGroup) bool { return rs.Hash == s.Workload.Hash })
	content = append(content, `{"apiVersion":"events.k8s.io/v1","kind":"EventList","items":[{"metadata":{"name":"e"},"reason":"Nominated",
		"eventTime":"2027-01-02T07:01:30.000000Z","regarding":{"kind":"Pod","uid":"`+string(s.Groups[i].Pods[0].UID)+`"}}]}`...)
	assert.Equal(t, model.Hopeful, evaluateFile(t, content).Outlook)
}

func TestReadErrorsNameTheCause(t *testing.T) {
	oversized := filepath.Join(t.TempDir(), "oversized.yaml")
	require.NoError(t, os.WriteFile(oversized, nil, 0o600))
	require.NoError(t, os.Truncate(oversized, file.MaxBytes+1))
	ignore := func(runtime.Object) {}
	require.ErrorContains(t, file.Read([]string{oversized}, nil, ignore), "larger than the limit of 128 MiB")
	require.ErrorContains(t, file.Read([]string{"missing.yaml"}, nil, ignore), "missing.yaml: cannot be opened")

	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},`
	for content, expected := range map[string]string{
		"NAME   READY\nweb    1/1\n":                                            "document 1: it is not a Kubernetes object",
		"kind: Secret\n---\na: [\n":                                             "document 2",
		"apiVersion: v1\nkind: Pod\nspec: 7\n":                                  "Pod: spec: it must be a mapping",
		"kind: Pod\nspec: {}\nkind: Pod\n":                                      `line 3: key "kind" already set; if two manifests meet there`,
		"a: &a {b: 1}\nc: *a\nc: 2\n":                                           `line 3: key "c" already set`,
		pod + `"spec":{"nodeName":"a","nodeName":"b"}}`:                         `Pod "web": duplicate field "spec.nodeName"`,
		pod + `"spec":{"overhead":{"cpu":"two"}}}`:                              `Pod "web": spec.overhead.cpu: "two" is not a quantity`,
		pod + `"spec":{"containers":[{},{"env":[{"value":1}]}]}}`:               "spec.containers[1].env[0].value: it must be text; put it in quotes",
		"{apiVersion: apps/v1beta2, kind: Deployment, metadata: {name: web}}":   `Deployment "web": no cluster serves it under apiVersion "apps/v1beta2"; use apps/v1`,
		pod + `"spec":{"overhead":{"cpu":"1e999999999"}}}`:                      "spec.overhead.cpu: \"1e999999999\" is beyond the limit",
		pod + `"spec":{"volumes":[{"emptyDir":{"sizeLimit":1e999}}]}}`:          "sizeLimit: 1e999 is beyond the limit",
		pod + `"spec":{"priority":1.5}}`:                                        "spec.priority: it must be a whole number",
		pod + `"status":{"startTime":"noon"}}`:                                  `status.startTime: parsing time "noon"`,
		`{"kind":"List","items":[],"items":[]}`:                                 `duplicate field "items"`,
		"{apiVersion: argoproj.io/v1, kind: Rollout}":                           "use argoproj.io/v1alpha1",
		"{apiVersion: v1, kind: CronJob}":                                       "use batch/v1",
		"{apiVersion: policy/v1beta1, kind: PodDisruptionBudget}":               "policy/v1beta1 was removed in Kubernetes 1.25",
		strings.Repeat("[", 100000):                                             "document 1",
		"apiVersion: rollout-guard/v9\nkind: SnapshotInfo":                      "newer rollout-guard",
		strings.Repeat(`{"kind":"List","items":[`, 9) + strings.Repeat("]}", 9): "nested more than 4 deep",
	} {
		assert.ErrorContains(t, file.Read([]string{file.Stdin}, strings.NewReader(content), ignore), expected)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(readTestdata(f, "snapshot-v1.yaml"))
	f.Add([]byte(`{"apiVersion":"apps/v1","kind":"DeploymentList","items":[{"metadata":{"name":"web"}}]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		dump, err := file.Load([]string{file.Stdin}, bytes.NewReader(content), "", nil)
		if err != nil {
			return
		}
		for _, s := range dump.Snapshots() {
			v := analysis.EvaluateOnce(s, config.DefaultPolicy(), dump.Time)
			require.Equal(t, v.Abort, v.Status == analysis.Stalled && v.AbortWithheld == "")
		}
	})
}

func TestReadDecodesEveryRegisteredKind(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).MaxDepth(14).Funcs(
		func(*metav1.FieldsV1, randfill.Continue) {}, func(*runtime.RawExtension, randfill.Continue) {}, func(*jsontext.Value, randfill.Continue) {})
	for _, version := range apis.GroupVersions {
		for kind := range apis.Scheme.KnownTypes(version) {
			object, err := apis.Scheme.New(version.WithKind(kind))
			require.NoError(t, err)
			if _, hasMetadata := object.(metav1.Object); !hasMetadata {
				continue
			}
			filler.Fill(object)
			object.GetObjectKind().SetGroupVersionKind(version.WithKind(kind))
			encoded, err := json.Marshal(object, snapshot.JSONOptions)
			require.NoError(t, err, kind)
			expected, _, err := apis.Codecs.UniversalDeserializer().Decode(encoded, nil, nil)
			require.NoError(t, err, kind)

			var actual runtime.Object
			require.NoError(t, file.Read([]string{file.Stdin}, bytes.NewReader(encoded), func(decoded runtime.Object) { actual = decoded }), kind)
			assert.Equal(t, expected, actual, kind)
		}
	}
}

func TestReadKeepsValidFieldsOfUnknownKind(t *testing.T) {
	var object runtime.Object
	content := `{"apiVersion":"example.com/v1","kind":"Gang","spec":7,"metadata":{"name":"web"}}`
	require.NoError(t, file.Read([]string{file.Stdin}, strings.NewReader(content), func(decoded runtime.Object) { object = decoded }))
	assert.Equal(t, "web", object.(metav1.Object).GetName())
}
