package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

// Files in the cluster's directory.
const (
	certFile       = "apiserver.crt"
	keyFile        = "apiserver.key"
	signingKeyFile = "service-accounts.key"
	tokenFile      = "tokens.csv"
)

// issueCredentials generates the API server's keys and the administrator's token.
func (c *Cluster) issueCredentials(address string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(process.Loopback, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certFile:       certificate,
		keyFile:        key,
		signingKeyFile: signingKey,
		tokenFile:      []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(c.Dir, name), content, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{
		Host:           "https://" + address,
		BearerToken:    token,
		CAData:         certificate,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	c.Kubeconfig, err = c.WriteKubeconfig(KubeconfigOptions{})
	return err
}

// KubeconfigOptions overrides fields of the administrator's kubeconfig.
type KubeconfigOptions struct {
	// Server overrides the API server URL, for example with that of a TCP proxy.
	Server string
	Token  string
	// Namespace is the context's namespace.
	Namespace string
}

// WriteKubeconfig writes a new kubeconfig and returns its path.
func (c *Cluster) WriteKubeconfig(options KubeconfigOptions) (string, error) {
	const name = "e2e"
	path := filepath.Join(c.Dir, "kubeconfig-"+rand.Text()[:8])
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: cmp.Or(options.Server, c.Config.Host), CertificateAuthorityData: c.Config.CAData},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: cmp.Or(options.Token, c.Config.BearerToken)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: options.Namespace}},
		CurrentContext: name,
	}, path)
}

// CreateToken returns a token, valid for one day, for an existing ServiceAccount.
func (c *Cluster) CreateToken(ctx context.Context, namespace, serviceAccount string) (string, error) {
	const day = int64(24 * 60 * 60)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(day)}}
	issued, err := c.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return issued.Status.Token, nil
}
