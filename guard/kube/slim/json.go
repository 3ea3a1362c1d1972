package slim

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Custom resources are served only as JSON. json/v2 decodes it in one pass, and apimachinery in several.
var (
	// lenientOptions accepts what apimachinery accepts, and skips those checks.
	lenientOptions      = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	skipTemplateOptions = json.JoinOptions(lenientOptions, json.WithUnmarshalers(
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *corev1.PodTemplateSpec) error { return in.SkipValue() })))
)

// selectOptions skips the pod templates of Argo Rollouts' kinds. Verdicts use the copies in ReplicaSets and pods.
func (d *Decoder) selectOptions(object runtime.Object) json.Options {
	switch object.(type) {
	case *rolloutsv1.Rollout, *rolloutsv1.Experiment, *rolloutsv1.AnalysisRun:
		if d.Projection != AllFields {
			return skipTemplateOptions
		}
	}
	return lenientOptions
}

func (l *listDecoder) readJSON(stream io.Reader) (meta metav1.ListMeta, err error) {
	in := jsontext.NewDecoder(stream, lenientOptions)
	err = readElements(in, '{', '}', func() error {
		switch key, err := in.ReadToken(); {
		case err != nil:
			return err
		case key.String() == "metadata":
			return json.UnmarshalDecode(in, &meta)
		case key.String() != "items" || in.PeekKind() == 'n':
			return in.SkipValue()
		}
		return readElements(in, '[', ']', func() error {
			return l.decodeItem(func(into runtime.Object) error { return json.UnmarshalDecode(in, into, l.selectOptions(into)) })
		})
	})
	return meta, err
}

var errNotAList = errors.New("the response is not a list")

// readElements calls read until a JSON object or array ends. Truncated input is an error.
func readElements(in *jsontext.Decoder, begin, end jsontext.Kind, read func() error) error {
	token, err := in.ReadToken()
	if err == nil && token.Kind() != begin {
		err = errNotAList
	}
	for err == nil && in.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}
