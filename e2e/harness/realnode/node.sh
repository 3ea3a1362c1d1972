# Runs containerd and the kubelet. This script is PID 1 in its own mount and PID namespaces.
mkdir -p node/cni && cd node
echo '{"cniVersion":"0.4.0","name":"lo","plugins":[{"type":"loopback"}]}' >cni/loopback.conflist

cat >containerd.toml <<END
version = 2
root = "$PWD/images"
state = "/run/containerd"
grpc.address = "/run/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
stream_server_address = "127.0.0.1"
restrict_oom_score_adj = true
disable_apparmor = true
cni.conf_dir = "$PWD/cni"
END

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd.sock
enableServer: false
address: 127.0.0.1
healthzPort: 0
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# Disables management of the host's cgroups, swap, iptables and disks.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
# Many scenarios pull images concurrently.
registryPullQPS: 0
serializeImagePulls: false
END

# Redirects writes outside this directory to tmpfs and bind mounts.
mount --make-rshared /
for dir in /run /var/log /var/lib; do mount -t tmpfs tmpfs "$dir"; done
mount --bind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
  file=${setting%=*}
  echo "${setting#*=}" >"${file#*/}"
  mount --bind "${file#*/}" "/proc/sys/$file"
done

containerd --config containerd.toml >../containerd.log 2>&1 &
until [ -S /run/containerd.sock ]; do sleep 0.1; done
kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --hostname-override "$POOL" \
  --node-labels "pool=$POOL" --register-with-taints "pool=$POOL:NoSchedule" &
wait $!
