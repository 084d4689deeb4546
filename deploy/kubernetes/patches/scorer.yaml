# The scorer alone runs the encoder, which keeps a core busy and needs about 150 MB more.
# There is no CPU limit: it also uses a node's idle cores, and under a limit its threads would be throttled.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  template:
    spec:
      containers:
        - name: main
          resources:
            requests: {cpu: "1", memory: 640Mi}
