# The namespace and the `sentiment` Secret are made apart from this (see docs/operations.md), so
# that `kubectl delete -k` never removes a namespace that other services share.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mcp

resources: [bridge.yaml, worker.yaml]

labels:
  - pairs: {app.kubernetes.io/name: sentiment}
    includeSelectors: true

patches:
  - path: pod.yaml
    target: {kind: Deployment}

images:
  - {name: sentiment-archaeology, newTag: 0.3.1}

configMapGenerator:
  - name: sentiment
    literals:
      - SENTIMENT_KAFKA=kafka:9092
      - SENTIMENT_ALLOWED_HOSTS=sentiment,sentiment.mcp,sentiment.mcp.svc,sentiment.mcp.svc.cluster.local
