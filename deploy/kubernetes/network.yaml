# Nothing may connect to a pod here, except as the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [redis, broker, opensearch]}
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: role, operator: In, values: [worker, casebase]}
      ports: [{port: 6379}, {port: 9200}]
---
# Crawlers, subscribers and an ingress controller: kubectl label namespace NAME rts-client=true
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clients
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [redis, gateway]}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {rts-client: "true"}
      ports: [{port: 6379}, {port: 8470}]
---
# KEDA, and Prometheus: kubectl label namespace NAME rts-monitor=true
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: metrics
spec:
  podSelector:
    matchLabels: {app: dispatcher}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}
        - namespaceSelector:
            matchLabels: {rts-monitor: "true"}
      ports: [{port: 8471}]
