# The patches in kustomization.yaml add what these share. None sets `replicas`, so applying them again
# leaves the counts that KEDA or `kubectl scale` chose.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: dispatcher}
  template:
    metadata:
      labels: {app: dispatcher, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, dispatcher]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tokenizer
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: tokenizer}
  template:
    metadata:
      labels: {app: tokenizer, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, tokenizer]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: domain-ranker
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: domain-ranker}
  template:
    metadata:
      labels: {app: domain-ranker, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, domain_ranker]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: query-former
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: query-former}
  template:
    metadata:
      labels: {app: query-former, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, query_former]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: retriever
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: retriever}
  template:
    metadata:
      labels: {app: retriever, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, retriever]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: scorer}
  template:
    metadata:
      labels: {app: scorer, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, scorer]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: archiver
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: archiver}
  template:
    metadata:
      labels: {app: archiver, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, archiver]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: alerter
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: alerter}
  template:
    metadata:
      labels: {app: alerter, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, alerter]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: {role: worker}
spec:
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway, role: worker}
    spec:
      containers:
        - name: main
          args: [worker, gateway]
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app: gateway}
  ports:
    - {name: http, port: 8470}
---
# The whole queue's metrics, for KEDA and Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: metrics
spec:
  selector: {app: dispatcher}
  ports:
    - {name: monitor, port: 8471}
