apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: main
          image: redis:8.8.4
          command: [redis-server, /etc/rts/redis.conf]
          args: [--requirepass, $(REDISCLI_AUTH), --maxmemory, 1024mb]
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_REDIS_PASSWORD}}
          securityContext: {readOnlyRootFilesystem: true}
          # Three times maxmemory: rewriting the append-only file forks, and a full Redis drains past its limit.
          resources:
            requests: {cpu: 500m, memory: 3Gi}
            limits: {memory: 3Gi}
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, "6379", ping]
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: settings, mountPath: /etc/rts}
            - {name: data, mountPath: /data}
      volumes:
        - name: settings
          configMap: {name: redis}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app: redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: broker
spec:
  # Two brokers at once would split the workers between them.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: main
          image: redis:8.8.4
          command: [redis-server, /etc/rts/redis.conf]
          args: [--requirepass, $(REDISCLI_AUTH), --appendonly, "no"]
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_BROKER_PASSWORD}}
          securityContext: {readOnlyRootFilesystem: true}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, "6379", ping]
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: settings, mountPath: /etc/rts}
      volumes:
        - name: settings
          configMap: {name: redis}
---
apiVersion: v1
kind: Service
metadata:
  name: broker
spec:
  selector: {app: broker}
  ports:
    - {name: redis, port: 6379}
