apiVersion: apps/v1
kind: Deployment
metadata: {name: sentiment-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: sentiment
          args: [worker, --metrics-port, "9464"]
          ports:
            - {name: http, containerPort: 9464}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1536Mi}
---
# A worker's metrics need no token, so only the monitoring namespace may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: sentiment-worker}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: worker}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: http
