apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mandelbot
resources:
  - kubernetes/redis.yaml
  - kubernetes/scheduler.yaml
  - kubernetes/web.yaml
  - kubernetes/worker.yaml
patches:
  - path: kubernetes/common.yaml
    target: { kind: Deployment, name: scheduler|web|worker }
# The map's name holds a hash of the file, so a change of config restarts the pods.
configMapGenerator:
  - name: mandelbot
    files: [mandelbot.toml]
images:
  - name: mandelbot
    newName: registry.example.com/mandelbot
    newTag: 0.2.0
