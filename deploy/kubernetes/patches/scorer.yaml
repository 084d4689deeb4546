# The scorer alone runs the encoder, which keeps a core busy and needs about 150 MB more.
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
