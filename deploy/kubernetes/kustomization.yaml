# PostgreSQL, Redis, the secret `linkify` and an ingress are yours to bring; see docs/how-to/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: linkify
resources: [api.yaml, combiner.yaml, worker.yaml]
images:
  - name: linkify
    newName: linkify  # Where you pushed it.
    newTag: 0.1.0
configMapGenerator:
  - name: linkify
    literals:
      - LINKIFY_PUBLIC_URL=
      - LINKIFY_TRUSTED_PROXIES=
