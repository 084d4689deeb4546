# Holds the case base, keeps it in service, and stores the corrections that the gateway takes.
# `kubectl exec casebase-0 -- rts casebase ...` changes it. It is ready once the case base is in service.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: casebase
  labels: {role: casebase}
spec:
  serviceName: casebase
  # Otherwise a pod that never became ready would block its own upgrade.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: casebase}
  template:
    metadata:
      labels: {app: casebase, role: casebase}
    spec:
      containers:
        - name: main
          args: [worker, casebase]
          ports:
            - {name: monitor, containerPort: 8471}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 4Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /var/lib/rts}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
