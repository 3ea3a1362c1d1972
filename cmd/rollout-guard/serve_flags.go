package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/kinds"
	"github.com/rollout-guard/rollout-guard/guard/source/watch"
	"github.com/rollout-guard/rollout-guard/server"
)

const minLeaseDuration = 2 * time.Second

type serveFlags struct {
	kube                  kubeFlags
	policy                config.Policy
	scope                 watch.Scope
	watched               map[model.Kind]*bool
	listen, clusterListen string
	certFile, keyFile     string
	lease                 time.Duration
	logLevel              string
	saveLogs              bool
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

func newServeCommand() *cobra.Command {
	f := serveFlags{logLevel: "info", watched: map[model.Kind]*bool{}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch the cluster, answer the web metric, and act on verdicts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.validate(); err != nil {
				return err
			}
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: logLevels[f.logLevel]}))
			return f.serve(cmd.Context(), log)
		},
	}
	flags := cmd.Flags()
	f.kube.bind(flags)
	bindPolicy(cmd, &f.policy)
	flags.StringSliceVarP(&f.scope.Namespaces, "namespace", "n", nil, "Watch only this namespace (repeatable; default: all)")
	for _, kind := range kinds.Names() {
		if kind != kinds.Default {
			f.watched[kind] = flags.Bool(string(apis.ResourceOf(kind)), true, fmt.Sprintf("Report on %ss too", kind))
		}
	}
	flags.StringVar(&f.scope.GuardNamespace, "guard-namespace", "", "Namespace of the Lease and the suspend switch (default: the pod's, else the context's)")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "Loopback address that shows everything")
	flags.StringVar(&f.clusterListen, "cluster-listen", "", "Address for the web metric, probes and Prometheus (default: off)")
	flags.StringVar(&f.certFile, "tls-cert-file", "", "Certificate with which --cluster-listen serves HTTPS")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "Its private key")
	flags.BoolVar(&f.saveLogs, "save-logs", false, "Put the last lines of a failing container into its StallReport, which takes the right to read logs")
	flags.DurationVar(&f.lease, "lease-duration", 15*time.Second, "How long a dead leader holds up the next")
	bindChoice(cmd, &f.logLevel, "log-level", "", "Least level to log", "debug", "info", "warn", "error")
	return cmd
}

func (f *serveFlags) validate() error {
	host, _, err := net.SplitHostPort(f.listen)
	switch {
	case err != nil || !server.IsLoopback(host):
		return fmt.Errorf("--listen %q must be a loopback address such as 127.0.0.1:8080; for other hosts use --cluster-listen", f.listen)
	case (f.certFile == "") != (f.keyFile == ""):
		return errors.New("give both --tls-cert-file and --tls-key-file, or neither")
	case f.certFile != "" && f.clusterListen == "":
		return errors.New("--tls-cert-file is for --cluster-listen; set that too")
	case f.lease < minLeaseDuration:
		return fmt.Errorf("--lease-duration must be at least %s", minLeaseDuration)
	}
	for _, namespace := range f.scope.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--namespace %q is not a namespace's name; leave the flag out to watch all", namespace)
		}
	}
	return nil
}

// leaseName is constant in a pod, whose RBAC names it. Out-of-cluster guards share the namespace "default",
// so there it includes a hash of --namespace: with one Lease, only one scope would have a leader.
func (f *serveFlags) leaseName() types.NamespacedName {
	name := types.NamespacedName{Namespace: f.scope.GuardNamespace, Name: program}
	outOfCluster := os.Getenv("KUBERNETES_SERVICE_HOST") == ""
	if outOfCluster && name.Namespace == metav1.NamespaceDefault && len(f.scope.Namespaces) > 0 {
		scope := strings.Join(sets.List(sets.New(f.scope.Namespaces...)), ",")
		name.Name += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(scope)))
	}
	return name
}

func openListener(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// openClusterListener returns nil if --cluster-listen is unset.
func (f *serveFlags) openClusterListener(ctx context.Context) (net.Listener, error) {
	if f.clusterListen == "" {
		return nil, nil
	}
	listener, err := openListener(ctx, "--cluster-listen", f.clusterListen)
	if err != nil || f.certFile == "" {
		return listener, err
	}
	return server.WithTLS(listener, f.certFile, f.keyFile, localClock)
}
