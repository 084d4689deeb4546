# kubectl apply -k deploy
# It needs KEDA, the image in a registry and the secret `passwords`; see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rts

images:
  - name: rts-sentiment
    # This name never resolves. Put your registry's here.
    newName: registry.invalid/rts-sentiment
    newTag: 0.3.0

resources:
  - kubernetes/namespace.yaml
  - kubernetes/redis.yaml
  - kubernetes/opensearch.yaml
  - kubernetes/casebase.yaml
  - kubernetes/workers.yaml
  - kubernetes/scaling.yaml
  - kubernetes/network.yaml

configMapGenerator:
  - name: redis
    files: [redis.conf]
  - name: opensearch
    files: [opensearch.sh]
  # Any setting of docs/running.md, for every RTS pod.
  - name: settings
    literals:
      - RTS_ARCHIVE_DAYS=30
      # The dispatcher empties the lists that match. Delete this setting if the Redis is not RTS's alone.
      - RTS_LISTS=*:items
      - RTS_MONITOR_HOST=0.0.0.0

patches:
  - path: kubernetes/patches/confined.yaml
    target: {kind: Deployment|StatefulSet}
  - path: kubernetes/patches/rts.yaml
    target: {kind: Deployment|StatefulSet, labelSelector: "role in (worker, casebase)"}
  - path: kubernetes/patches/worker.yaml
    target: {kind: Deployment, labelSelector: role=worker}
  - path: kubernetes/patches/gateway.yaml
    target: {kind: Deployment, name: gateway}
  - path: kubernetes/patches/scorer.yaml
    target: {kind: Deployment, name: scorer}
  - path: kubernetes/patches/scaling.yaml
    target: {kind: ScaledObject}
