// Package kubetest is an in-memory API server for unit tests. It applies patches as the real one does.
package kubetest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// Server uses no network, so it works in a synctest bubble.
type Server struct {
	Client *kube.Client

	mu        sync.Mutex
	objects   map[key]runtime.Object
	version   int
	requests  []string
	intercept Interceptor
}

// Interceptor is called before each request. A non-nil result becomes the response.
type Interceptor func(verb string, resource model.Resource) *apierrors.StatusError

type key struct {
	resource        model.Resource
	namespace, name string
}

// New returns a server that has no objects.
func New(t *testing.T, now clock.PassiveClock) *Server {
	t.Helper()
	s := &Server{objects: map[key]runtime.Object{}}
	var err error
	s.Client, err = kube.Connect(&rest.Config{Host: "http://127.0.0.1", WrapTransport: func(http.RoundTripper) http.RoundTripper { return s }}, now)
	require.NoError(t, err)
	return s
}

// Put assigns object a new resourceVersion, and stores a copy.
func (s *Server) Put(object runtime.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(object)
}

func (s *Server) put(object runtime.Object) {
	if named, is := object.(metav1.Object); is {
		s.version++
		named.SetResourceVersion(strconv.Itoa(s.version))
		resource := apis.ResourceOf(reflect.TypeOf(object).Elem().Name())
		s.objects[key{resource, named.GetNamespace(), named.GetName()}] = object.DeepCopyObject()
	}
}

// Intercept sets the interceptor, or with nil removes it.
func (s *Server) Intercept(intercept Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Requests returns the requests since the previous call, in the form "GET pods".
func (s *Server) Requests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

var pathParts = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?/([a-z]+)(?:/([^/]+))?(?:/status)?$`)

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	parts := pathParts.FindStringSubmatch(request.URL.Path)
	if parts == nil {
		return nil, fmt.Errorf("unsupported path %s", request.URL.Path)
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", runtime.ContentTypeJSON)
	k := key{model.Resource(parts[2]), parts[1], parts[3]}
	object, err := s.serve(request, k)
	if status := new(apierrors.StatusError); errors.As(err, &status) {
		response.WriteHeader(int(status.ErrStatus.Code))
		object = status.ErrStatus.DeepCopy()
	} else if err != nil {
		return nil, err
	}
	gvks, _, err := apis.Scheme.ObjectKinds(object)
	if err == nil {
		object.GetObjectKind().SetGroupVersionKind(gvks[0])
		err = json.NewEncoder(response).Encode(object)
	}
	return response.Result(), err
}

func (s *Server) serve(request *http.Request, k key) (runtime.Object, error) {
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock() // intercept may call Put
	if intercept != nil {
		if err := intercept(request.Method, k.resource); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request.Method+" "+string(k.resource))
	switch stored := s.objects[k]; {
	case request.Method == http.MethodPost && k.resource == model.Reports:
		return s.create(k, request.Body)
	case request.Method == http.MethodPost:
		return &metav1.Status{}, nil
	case request.Method == http.MethodDelete:
		delete(s.objects, k)
		return &metav1.Status{}, nil
	case k.name == "":
		return s.list(k, request.URL.Query())
	case stored == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: string(k.resource)}, k.name)
	case request.Method == http.MethodPatch:
		return s.patch(stored, request)
	default:
		return stored.DeepCopyObject(), nil
	}
}

// list applies the label selector, and only the metadata.name term of the field selector.
func (s *Server) list(k key, query url.Values) (runtime.Object, error) {
	kind, err := apis.KindOf(k.resource)
	if err != nil {
		return nil, err
	}
	list, err := apis.Scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	name, _ := fields.ParseSelectorOrDie(query.Get("fieldSelector")).RequiresExactMatch("metadata.name")
	var items []runtime.Object
	for other, object := range s.objects {
		if other == (key{k.resource, cmp.Or(k.namespace, other.namespace), cmp.Or(name, other.name)}) &&
			selector.Matches(labels.Set(object.(metav1.Object).GetLabels())) {
			items = append(items, object)
		}
	}
	return list, meta.SetList(list, items)
}

func (s *Server) create(k key, body io.Reader) (runtime.Object, error) {
	created := &report.StallReport{}
	document, err := io.ReadAll(body)
	if err := errors.Join(err, json.Unmarshal(document, created)); err != nil {
		return nil, err
	}
	if k.name = created.Name; s.objects[k] != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, k.name)
	}
	s.put(created)
	return created, nil
}

func (s *Server) patch(stored runtime.Object, request *http.Request) (runtime.Object, error) {
	body, readErr := io.ReadAll(request.Body)
	document, err := json.Marshal(stored)
	if err := errors.Join(readErr, err); err != nil {
		return nil, err
	}
	var patch jsonpatch.Patch
	if request.Header.Get("Content-Type") == string(types.MergePatchType) {
		document, err = jsonpatch.MergePatch(document, body)
	} else if patch, err = jsonpatch.DecodePatch(body); err == nil {
		document, err = patch.Apply(document)
	}
	if err != nil {
		return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
	}
	patched := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(runtime.Object)
	if err := json.Unmarshal(document, patched); err != nil {
		return nil, err
	}
	if patched.(metav1.Object).GetResourceVersion() != stored.(metav1.Object).GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the object has been modified"))
	}
	s.put(patched)
	return patched, nil
}
