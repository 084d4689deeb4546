# Holds the case base. It loads it at each start, and so after each upgrade, then stays for
# `kubectl exec casebase-0 -- rts casebase ...`. It is ready once the case base is in service.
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
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          command:
            - sh
            - -c
            - >-
              rm -f /tmp/loaded; until rts load --wait 60; do sleep 10; done;
              touch /tmp/loaded; exec sleep infinity
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 4Gi}
          readinessProbe:
            exec:
              command: [test, -f, /tmp/loaded]
          volumeMounts:
            - {name: data, mountPath: /var/lib/rts}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
