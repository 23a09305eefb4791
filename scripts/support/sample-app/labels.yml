apiVersion: kapp.k14s.io/v1alpha1
kind: Config
additionalLabels:
  edition: second
