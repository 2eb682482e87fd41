# The backend itself, after tasks.yaml. Set the two images and the public URL. See docs/runners.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: backend, namespace: reins }
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 20Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: backend, namespace: reins }
spec:
  # One backend owns the tasks.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: reins }
  template:
    metadata:
      labels: { app.kubernetes.io/name: reins }
    spec:
      serviceAccountName: backend
      enableServiceLinks: false
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: backend
          image: reins-backend
          imagePullPolicy: IfNotPresent
          args:
            - --runner=kubernetes
            - --image=reins-task
            - --max-running=16
            - --host=0.0.0.0
            - --public-url=https://reins.example.com
          workingDir: /data
          env:
            - { name: HOME, value: /data }
          # Such as OPENAI_API_KEY.
          envFrom:
            - secretRef: { name: provider, optional: true }
          ports:
            - { name: http, containerPort: 4700 }
          readinessProbe:
            tcpSocket: { port: http }
            periodSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { cpu: "2", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: backend }
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
---
apiVersion: v1
kind: Service
metadata: { name: backend, namespace: reins }
spec:
  selector: { app.kubernetes.io/name: reins }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# Only from namespaces with this label: give it to that of your proxy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: backend, namespace: reins }
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { reins/proxy: "true" }
      ports:
        - { protocol: TCP, port: http }
