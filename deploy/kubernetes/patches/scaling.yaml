# Every stage grows at once and shrinks slowly. One worker always stays, so that no document waits for a pod.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: any
spec:
  minReplicaCount: 1
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 0
          policies:
            - {type: Percent, value: 100, periodSeconds: 15}
        scaleDown:
          stabilizationWindowSeconds: 120
          policies:
            - {type: Percent, value: 25, periodSeconds: 30}
