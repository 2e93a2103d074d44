apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkify-api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app: linkify-api}
  template:
    metadata:
      labels: {app: linkify-api}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      # Else a service named linkify would set LINKIFY_PORT to tcp://ADDRESS:PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 35  # The pause, 20 s for requests in flight, and some to spare.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: linkify-api}
      containers:
        - name: api
          image: linkify
          args: [api]
          envFrom:
            - configMapRef: {name: linkify}
            - secretRef: {name: linkify}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:  # Ten minutes for migrations.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:  # Not /readyz: a restart does not bring a database back.
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:  # Requests keep coming until every proxy has heard that the pod is going.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp  # Uploads spool here, at up to 2 GiB each.
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: linkify-api
spec:
  selector: {app: linkify-api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: linkify-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: linkify-api}
