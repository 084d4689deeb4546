apiVersion: v1
kind: Namespace
metadata:
  name: rts
  labels:
    pod-security.kubernetes.io/enforce: restricted
