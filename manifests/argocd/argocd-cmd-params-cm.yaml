# A patch, like argocd-cm.yaml. By default Argo CD 3 does not store resource health in the
# Application, from which the notification reads the cause.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  controller.resource.health.persist: "true"
