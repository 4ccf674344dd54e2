#!/usr/bin/env bash
# Prints the Secret for the chart's fleet.kubeconfigSecret. Its kubeconfig has each context's address
# and CA from yours, and the token that fleet.reader made there. Your own credentials stay out of it.
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "usage: [NAMESPACE=drift-reporter] [NAME=drift-reporter] $0 CONTEXT..." >&2
  exit 2
fi
namespace=${NAMESPACE:-drift-reporter}
name=${NAME:-drift-reporter}

clusters="" users="" contexts=""
for context in "$@"; do
  cluster=$(kubectl config view --context="$context" --minify --flatten -o 'jsonpath={.clusters[0].cluster}')
  secret=(--context="$context" --namespace="$namespace" "secret/$name-reader")
  if ! kubectl wait "${secret[@]}" --for='jsonpath={.data.token}' >/dev/null; then
    echo "$context: no token in $namespace/$name-reader; is the chart there, with fleet.reader=true?" >&2
    exit 1
  fi
  token=$(kubectl get "${secret[@]}" -o 'go-template={{base64decode .data.token}}')
  clusters+="{name: '$context', cluster: $cluster},"
  users+="{name: '$context', user: {token: '$token'}},"
  contexts+="{name: '$context', context: {cluster: '$context', user: '$context'}},"
done

cat <<END
apiVersion: v1
kind: Secret
metadata: {name: $name-fleet, namespace: $namespace}
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters: [$clusters]
    users: [$users]
    contexts: [$contexts]
END
