# Deletes whatever the patch's target selects; the kind and name below are not read.
$patch: delete
apiVersion: v1
kind: Target
metadata:
  name: target
