apiVersion: apps/v1
kind: Deployment
metadata:
  name: tictactoe
spec:
  # The autoscaler sets the number of replicas.
  # A replica that fails soon after it is ready then stops the rollout, and the old ones serve on.
  minReadySeconds: 60 # longer than the liveness probe takes to give up
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  template:
    spec:
      # The links would set TICTACTOE_PORT, which the server reads as a setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 50 # the drain, the longest search (30), and slack
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tictactoe-server }
      containers:
        - name: server
          image: tictactoe-server
          env:
            # One for each core that it requests. With no CPU limit, auto would count the node's.
            - { name: TICTACTOE_WORKERS, value: "1" }
            - { name: TICTACTOE_DRAIN_SECONDS, value: "10" }
            # Clients look the name up again when they reconnect, and so find new replicas.
            - { name: TICTACTOE_MAX_CONNECTION_AGE_SECONDS, value: "30" }
            # The kubelet has no client certificate, so probes get a port without TLS.
            - { name: TICTACTOE_PROBE_PORT, value: "8081" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: http, containerPort: 8080 }
            - { name: probe, containerPort: 8081 }
          startupProbe:
            httpGet: { path: /readyz, port: probe }
            periodSeconds: 1
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /readyz, port: probe }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: probe }
            timeoutSeconds: 3
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 64Mi }
