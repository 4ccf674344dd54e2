apiVersion: v2
name: drift-reporter
description: Alerts when Argo CD or Flux stops converging on Git.
type: application
version: 0.1.0
appVersion: 0.1.0
# A CronJob's timeZone is stable from 1.27.
kubeVersion: ">=1.27.0-0"
keywords: [gitops, argocd, flux, drift]
