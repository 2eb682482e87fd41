# Where the tasks of `reins web --runner kubernetes` run, and the account that may run them. See docs/runners.md.
apiVersion: v1
kind: Namespace
metadata:
  name: reins-tasks
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# The backend lives apart, so that its right to make pods does not reach its own secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: reins
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: backend, namespace: reins }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: run-tasks, namespace: reins-tasks }
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # A WebSocket is opened with GET.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: run-tasks, namespace: reins-tasks }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-tasks }
subjects:
  - { kind: ServiceAccount, name: backend, namespace: reins }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: no-network, namespace: reins-tasks }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# For set-up commands: names, and public addresses. Add your own ranges if the cluster has public ones.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: internet, namespace: reins-tasks }
spec:
  podSelector:
    matchLabels: { reins/network: internet }
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
          podSelector:
            matchLabels: { k8s-app: kube-dns }
      ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - { protocol: TCP, port: 80 }
        - { protocol: TCP, port: 443 }
---
apiVersion: v1
kind: LimitRange
metadata: { name: one-task, namespace: reins-tasks }
spec:
  limits:
    - type: Container
      max: { cpu: "8", memory: 16Gi, ephemeral-storage: 1Gi }
      defaultRequest: { cpu: 200m, memory: 1Gi, ephemeral-storage: 16Mi }
    - type: PersistentVolumeClaim
      max: { storage: 50Gi }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: all-tasks, namespace: reins-tasks }
spec:
  hard:
    pods: "20"
    limits.cpu: "40"
    limits.memory: 80Gi
    persistentvolumeclaims: "100"
    requests.storage: 1000Gi
