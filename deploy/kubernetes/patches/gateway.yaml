# What sets the gateway apart from other workers.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - name: RTS_GATEWAY_TOKEN
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_GATEWAY_TOKEN}}
            - {name: RTS_GATEWAY_HOST, value: 0.0.0.0}
            - {name: RTS_GATEWAY_PORT, value: "8470"}
          ports:
            - {name: http, containerPort: 8470}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
