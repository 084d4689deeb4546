# Every `rts worker`. All but the scorer use one core at most.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Time for a stage to finish the largest document.
      terminationGracePeriodSeconds: 240
      containers:
        - name: main
          env:
            - {name: RTS_HOME, value: /tmp/rts}
          ports:
            - {name: monitor, containerPort: 8471}
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 10
