# A worker listens on no port, so it has no probes. If it dies, its leases run out and another takes over.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkify-worker
spec:
  selector:
    matchLabels: {app: linkify-worker}
  template:
    metadata:
      labels: {app: linkify-worker}
    spec:
      # Else a service named linkify would set LINKIFY_PORT to tcp://ADDRESS:PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: linkify
          args: [worker]
          env:  # Not the whole secret: it does not need the database.
            - name: LINKIFY_URL
              value: http://linkify-api
            - name: LINKIFY_REDIS_URL
              valueFrom:
                secretKeyRef: {name: linkify, key: LINKIFY_REDIS_URL}
            - name: LINKIFY_WORKER_KEY
              valueFrom:
                secretKeyRef: {name: linkify, key: LINKIFY_WORKER_KEY}
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: linkify-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: linkify-worker}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: External  # Served by the rule in prometheus/adapter-values.yaml.
      external:
        metric: {name: linkify_unfinished_worker_jobs}
        target: {type: AverageValue, averageValue: "1"}  # A worker runs one job at a time.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 30  # Most bursts are over before a new pod could start.
