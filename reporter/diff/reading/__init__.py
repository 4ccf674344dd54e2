"""The inputs: live objects, Applications, argocd-cm and ignore rules."""
