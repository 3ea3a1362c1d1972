# Read permissions for check, explain, preflight and wait. Bind it to a pipeline's ServiceAccount with a ClusterRoleBinding.
#
# preflight's dry run also needs permission to create pods. That allows running any image, so grant
# it only in the namespaces that the pipeline deploys to. Do the same for pods/log and stallreports,
# from which wait and explain show the output of a failed container.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-guard-pipeline
rules:
  - apiGroups: [""]
    resources: [events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, podtemplates, resourcequotas, serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [argoproj.io]
    resources: [analysisruns, analysistemplates, clusteranalysistemplates, experiments, rollouts]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io, scheduling.k8s.io, node.k8s.io, resource.k8s.io, karpenter.sh]
    resources: [storageclasses, priorityclasses, runtimeclasses, deviceclasses, nodepools]
    verbs: [get, list]
  - apiGroups: [external-secrets.io, bitnami.com, cert-manager.io, secrets.hashicorp.com]
    resources: [externalsecrets, sealedsecrets, certificates, vaultdynamicsecrets, vaultpkisecrets, vaultstaticsecrets]
    verbs: [list]
