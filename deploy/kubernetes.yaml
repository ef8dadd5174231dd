# Needs the image in your registry, a volume claim harsanyi-models, and
#   kubectl create secret generic harsanyi --from-literal=token=...
apiVersion: apps/v1
kind: Deployment
metadata:
  name: harsanyi
spec:
  replicas: 2
  selector:
    matchLabels: { app: harsanyi }
  template:
    metadata:
      labels: { app: harsanyi }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # A service called harsanyi would otherwise set HARSANYI_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 600
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: harsanyi
          image: harsanyi:0.1.0
          env:
            - name: HARSANYI_TOKEN
              valueFrom:
                secretKeyRef: { name: harsanyi, key: token }
            - { name: HARSANYI_METRICS_HOST, value: 0.0.0.0 }
            - { name: HARSANYI_METRICS_PORT, value: "9090" }
            - { name: HARSANYI_MEMORY, value: "2048" }
            - { name: HARSANYI_DRAIN_DELAY, value: "5" }
            - { name: HARSANYI_GRACE, value: "590" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
          # These probes speak no TLS. With TLS, run `harsanyi health` in exec probes.
          startupProbe:
            grpc: { port: 50051 }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: { port: 50051 }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            grpc: { port: 50051, service: liveness }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
      volumes:
        - name: models
          persistentVolumeClaim: { claimName: harsanyi-models, readOnly: true }
---
# Headless, so that a client's round robin sees every replica.
apiVersion: v1
kind: Service
metadata:
  name: harsanyi
spec:
  clusterIP: None
  selector: { app: harsanyi }
  ports:
    - { name: grpc, port: 50051, appProtocol: grpc }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: harsanyi
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: harsanyi }
