package realnode

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	digest "github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

// Registry is an OCI registry that serves a busybox image for every name without an override.
type Registry struct {
	Host string

	busybox, throttled oci.Descriptor

	mu    sync.Mutex
	blobs map[digest.Digest][]byte
	// images and errorStatuses hold the overrides by image name: a manifest or an HTTP error status.
	images        map[string]oci.Descriptor
	errorStatuses map[string]int
}

// StartRegistry serves on loopback until the calling process exits.
func StartRegistry(ctx context.Context) (*Registry, error) {
	layer, err := buildBusyboxLayer()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(process.Loopback, "0"))
	if err != nil {
		return nil, err
	}
	r := &Registry{Host: listener.Addr().String(), blobs: map[digest.Digest][]byte{}, images: map[string]oci.Descriptor{}, errorStatuses: map[string]int{}}
	r.busybox, r.throttled = r.addImage(layer), r.addImage(throttledLayer)
	routes := http.NewServeMux()
	routes.HandleFunc("/v2/{name}/manifests/{reference}", r.serveManifest)
	routes.HandleFunc("/v2/{name}/blobs/{digest}", func(w http.ResponseWriter, request *http.Request) {
		r.serveBlob(w, request, digest.Digest(request.PathValue("digest")))
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Serve runs until the process exits.
	return r, nil
}

// RejectPull responds to every manifest request for image with the HTTP status.
func (r *Registry) RejectPull(image string, status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errorStatuses[image] = status
}

// throttledLayer is an empty tar archive that is served at 1 byte per second.
var throttledLayer = make([]byte, 1024)

// ThrottlePull makes a pull of image take about 17 minutes.
func (r *Registry) ThrottlePull(image string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.images[image] = r.throttled
}

// LoadImage serves the first manifest of the OCI layout as image.
func (r *Registry) LoadImage(image string, layout fs.FS) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	blobs, err := fs.Glob(layout, "blobs/*/*")
	for _, path := range blobs {
		content, readErr := fs.ReadFile(layout, path)
		r.blobs[digest.FromBytes(content)], err = content, errors.Join(err, readErr)
	}
	var index oci.Index
	content, readErr := fs.ReadFile(layout, oci.ImageIndexFile)
	if err = errors.Join(err, readErr, json.Unmarshal(content, &index)); err == nil {
		r.images[image] = index.Manifests[0]
	}
	return err
}

func (r *Registry) serveManifest(w http.ResponseWriter, request *http.Request) {
	reference := request.PathValue("reference")
	image := r.Host + "/" + request.PathValue("name") + ":" + reference
	r.mu.Lock()
	status, manifest := r.errorStatuses[image], cmp.Or(r.images[image].Digest, r.busybox.Digest)
	r.mu.Unlock()
	if status != 0 {
		w.WriteHeader(status)
		return
	} else if byDigest, err := digest.Parse(reference); err == nil {
		manifest = byDigest
	}
	w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
	r.serveBlob(w, request, manifest)
}

func (r *Registry) serveBlob(w http.ResponseWriter, request *http.Request, blob digest.Digest) {
	r.mu.Lock()
	content := r.blobs[blob]
	r.mu.Unlock()
	w.Header().Set("Docker-Content-Digest", blob.String())
	if !bytes.Equal(content, throttledLayer) {
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
		return
	}
	for range content {
		if _, err := w.Write([]byte{0}); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		time.Sleep(time.Second)
	}
}

func (r *Registry) addImage(layer []byte) oci.Descriptor {
	config := oci.Image{
		OS: "linux", Architecture: runtime.GOARCH,
		Config: oci.ImageConfig{Cmd: []string{"sleep", "1000000"}, Env: []string{"PATH=/bin"}},
		RootFS: oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(layer)}},
	}
	return r.addBlob(oci.MediaTypeImageManifest, encodeJSON(oci.Manifest{
		SchemaVersion: 2, MediaType: oci.MediaTypeImageManifest,
		Config: r.addBlob(oci.MediaTypeImageConfig, encodeJSON(config)), Layers: []oci.Descriptor{r.addBlob(oci.MediaTypeImageLayer, layer)},
	}))
}

func (r *Registry) addBlob(mediaType string, content []byte) oci.Descriptor {
	r.blobs[digest.FromBytes(content)] = content
	return oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
}

func encodeJSON[T oci.Image | oci.Manifest](document T) []byte {
	content, err := json.Marshal(document, json.OmitZeroStructFields(true))
	utilruntime.Must(err)
	return content
}

func buildBusyboxLayer() ([]byte, error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err = archive.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))})
	if err == nil {
		_, err = archive.Write(program)
	}
	for _, applet := range []string{"sh", "sleep", "true", "false", "test", "mkdir", "touch", "httpd"} {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox"}))
	}
	err = errors.Join(err, archive.Close())
	return layer.Bytes(), err
}
