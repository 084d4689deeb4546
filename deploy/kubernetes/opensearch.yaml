# One node. For more, run a cluster of your own and change the URL in patches/rts.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: opensearch
spec:
  serviceName: opensearch
  selector:
    matchLabels: {app: opensearch}
  template:
    metadata:
      labels: {app: opensearch}
    spec:
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      terminationGracePeriodSeconds: 60
      containers:
        - name: main
          image: opensearchproject/opensearch:3.5.0
          command: [bash, /etc/rts/opensearch.sh]
          env:
            - name: RTS_OPENSEARCH_PASSWORD
              valueFrom: {secretKeyRef: {name: passwords, key: RTS_OPENSEARCH_PASSWORD}}
            - {name: OPENSEARCH_JAVA_OPTS, value: -Xms2g -Xmx2g}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          readinessProbe:
            exec:
              command:
                - sh
                - -c
                - >-
                  echo "user = rts:$RTS_OPENSEARCH_PASSWORD" | curl --config - --fail --silent --noproxy '*'
                  http://127.0.0.1:9200/_cluster/health
            timeoutSeconds: 10
          volumeMounts:
            - {name: settings, mountPath: /etc/rts}
            - {name: data, mountPath: /usr/share/opensearch/data}
      volumes:
        - name: settings
          configMap: {name: opensearch}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: opensearch
spec:
  selector: {app: opensearch}
  ports:
    - {name: http, port: 9200}
