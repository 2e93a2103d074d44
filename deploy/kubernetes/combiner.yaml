# A combiner listens on no port, so it has no probes. If it dies, its leases run out and another takes over.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkify-combiner
spec:
  selector:
    matchLabels: {app: linkify-combiner}
  template:
    metadata:
      labels: {app: linkify-combiner}
    spec:
      # Else a service named linkify would set LINKIFY_PORT to tcp://ADDRESS:PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: combiner
          image: linkify
          args: [combiner]
          env:  # Not the whole secret: it needs neither the database nor an admin's key.
            - name: LINKIFY_URL
              value: http://linkify-api
            - name: LINKIFY_REDIS_URL
              valueFrom:
                secretKeyRef: {name: linkify, key: LINKIFY_REDIS_URL}
            - name: LINKIFY_COMBINER_KEY
              valueFrom:
                secretKeyRef: {name: linkify, key: LINKIFY_COMBINER_KEY}
          resources:
            requests: {cpu: "1", memory: 1Gi}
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
  name: linkify-combiner
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: linkify-combiner}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: External  # Served by the rule in prometheus/adapter-values.yaml.
      external:
        metric: {name: linkify_stale_scopes}
        target: {type: AverageValue, averageValue: "3"}  # A combiner works on three scopes at once.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 30  # Most bursts are over before a new pod could start.
