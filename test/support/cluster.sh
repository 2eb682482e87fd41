# A real cluster of one node. It is process 1 of its own process, mount and network namespaces, so it can touch nothing
# else on the machine, and is gone without a trace when its input closes.
set -eu
cd "$1"
cgroup=$2

for directory in /run /var/lib /var/log; do mount -t tmpfs tmpfs $directory; done
# The kubelet would set these for the whole machine. It is shown the values that it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run)
  echo "${setting#*=}" > "$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

ip link set lo up
# The address at which pods look for the API server. Like all else here, it exists only in this namespace.
ip address add 10.96.0.1/32 dev lo

mkdir cni
cat > cni/pods.conflist <<END
{ "cniVersion": "0.4.0", "name": "pods", "plugins": [{ "type": "ptp",
  "ipam": { "type": "host-local", "subnet": "10.97.0.0/24", "routes": [{ "dst": "10.96.0.1/32" }] } }] }
END
cat > containerd.toml <<END
version = 2
root = "$PWD/containerd"
[plugins."io.containerd.internal.v1.opt"]
path = "$PWD/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni" }
END
cat > kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
address: 10.96.0.1
cgroupRoot: /$cgroup
enforceNodeAllocatable: []
evictionHard: { memory.available: "0%" }
imageGCHighThresholdPercent: 100
failSwapOn: false
failCgroupV1: false
makeIPTablesUtilChains: false
oomScoreAdj: 1000
resolvConf: ""
END

start() { "$@" > "$1.log" 2>&1 & }

start containerd --config containerd.toml
start etcd --data-dir /run/etcd
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir . --secure-port 443 --token-auth-file tokens.csv \
  --advertise-address 10.96.0.1 --service-cluster-ip-range 10.96.0.0/24 --endpoint-reconciler-type none \
  --watch-cache=false --authorization-mode RBAC --kubelet-preferred-address-types InternalIP --service-account-issuer https://cluster.invalid \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
for archive in *.tar; do ctr --namespace k8s.io images import "$archive" > /dev/null; done
until kubectl --kubeconfig admin.json get --raw /readyz > /dev/null 2>&1; do
  [ $SECONDS -lt 200 ] || { tail kube-apiserver.log >&2; exit 1; }
  sleep 1
done
start kube-controller-manager --kubeconfig admin.json --leader-elect=false --secure-port 0 --root-ca-file apiserver.crt \
  --pvclaimbinder-sync-period 1s --flex-volume-plugin-dir /run/plugins
start kube-scheduler --kubeconfig admin.json --leader-elect=false --secure-port 0
start kubelet --kubeconfig admin.json --config kubelet.yaml --hostname-override node --node-ip 10.96.0.1 \
  --volume-plugin-dir /run/plugins
echo ready
read -r _
