# A stage gets the larger of two counts: a worker for each 1,000 documents of its backlog, which meets a
# spike, and enough to be 70 % busy, which holds the count once the backlog has gone.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tokenizer
spec:
  scaleTargetRef: {name: tokenizer}
  maxReplicaCount: 16
  triggers:
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_backlog_documents{stage="tokenizer"}
        targetValue: "1000"
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_running_batches{stage="tokenizer"}
        targetValue: "0.7"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: domain-ranker
spec:
  scaleTargetRef: {name: domain-ranker}
  maxReplicaCount: 4
  triggers:
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_backlog_documents{stage="domain_ranker"}
        targetValue: "1000"
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_running_batches{stage="domain_ranker"}
        targetValue: "0.7"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: query-former
spec:
  scaleTargetRef: {name: query-former}
  maxReplicaCount: 4
  triggers:
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_backlog_documents{stage="query_former"}
        targetValue: "1000"
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_running_batches{stage="query_former"}
        targetValue: "0.7"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: retriever
spec:
  scaleTargetRef: {name: retriever}
  maxReplicaCount: 16
  triggers:
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_backlog_documents{stage="retriever"}
        targetValue: "1000"
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_running_batches{stage="retriever"}
        targetValue: "0.7"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scorer
spec:
  scaleTargetRef: {name: scorer}
  maxReplicaCount: 16
  triggers:
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_backlog_documents{stage="scorer"}
        targetValue: "100"  # The encoder makes a document far slower here than in any other stage.
    - type: metrics-api
      metadata:
        url: http://metrics.rts.svc:8471/metrics
        format: prometheus
        valueLocation: rts_stage_running_batches{stage="scorer"}
        targetValue: "0.7"
