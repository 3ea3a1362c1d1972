package apis

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SecretSources are the kinds from which an operator creates a Secret.
var SecretSources = []schema.GroupVersionKind{
	{Group: "external-secrets.io", Version: "v1beta1", Kind: "ExternalSecret"},
	{Group: "external-secrets.io", Version: "v1", Kind: "ExternalSecret"},
	{Group: "bitnami.com", Version: "v1alpha1", Kind: "SealedSecret"},
	{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"},
	{Group: "secrets.hashicorp.com", Version: "v1beta1", Kind: "VaultStaticSecret"},
	{Group: "secrets.hashicorp.com", Version: "v1beta1", Kind: "VaultDynamicSecret"},
	{Group: "secrets.hashicorp.com", Version: "v1beta1", Kind: "VaultPKISecret"},
}

// SecretSource has the fields that the guard reads of any kind in SecretSources.
type SecretSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Spec has each kind's field for the Secret's name, which defaults to the object's name.
	Spec struct {
		Target      corev1.LocalObjectReference `json:"target"`
		Destination corev1.LocalObjectReference `json:"destination"`
		SecretName  string                      `json:"secretName"`
	} `json:"spec"`
	Status struct {
		Conditions []SourceCondition `json:"conditions"`
	} `json:"status"`
}

// SourceCondition has the condition fields that are common to SecretSources.
type SourceCondition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// DeepCopyObject implements runtime.Object.
func (s *SecretSource) DeepCopyObject() runtime.Object {
	clone := *s
	clone.ObjectMeta, clone.Status.Conditions = *s.DeepCopy(), slices.Clone(s.Status.Conditions)
	return &clone
}
