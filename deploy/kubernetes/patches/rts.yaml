# Every pod that runs the RTS image. To use servers of your own, change the three URLs,
# and delete RTS_LISTS from kustomization.yaml if other applications share that Redis.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
        - name: main
          image: rts-sentiment
          securityContext: {readOnlyRootFilesystem: true}
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: RTS_REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_REDIS_PASSWORD}}
            - name: RTS_BROKER_PASSWORD
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_BROKER_PASSWORD}}
            - name: RTS_OPENSEARCH_PASSWORD
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_OPENSEARCH_PASSWORD}}
            - name: RTS_REDIS_URL
              value: redis://default:$(RTS_REDIS_PASSWORD)@redis:6379/0
            - name: RTS_BROKER_URL
              value: redis://default:$(RTS_BROKER_PASSWORD)@broker:6379/0
            - name: RTS_OPENSEARCH_URL
              value: http://rts:$(RTS_OPENSEARCH_PASSWORD)@opensearch:9200
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
