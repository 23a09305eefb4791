import { packageName } from '../../src/api/index.ts';

export const refName = 'web.example.com';

/** A ConfigMap that says which version made it, with which greeting. */
export const pageTemplate = (version: string) => ({
  'values.yml': '#@data/values\n---\ngreeting: hello\nname: page\n',
  'page.yml': `#@ load("@ytt:data", "data")
apiVersion: v1
kind: ConfigMap
metadata:
  name: #@ data.values.name
data:
  version: "${version}"
  greeting: #@ data.values.greeting
`,
});

export function aPackage(version: string, { name = refName, files = {}, fetch, annotations, ...spec } = {}) {
  const steps = {
    fetch: [fetch ?? { inline: { paths: { ...pageTemplate(version), ...files } } }],
    template: [{ ytt: {} }],
    deploy: [{ kapp: {} }],
  };
  return {
    apiVersion: 'data.packaging.carvel.dev/v1alpha1',
    kind: 'Package',
    metadata: { name: packageName(name, version), annotations },
    spec: { refName: name, version, template: { spec: steps }, ...spec },
  };
}

export function aMetadata(name = refName, spec = {}) {
  return { apiVersion: 'data.packaging.carvel.dev/v1alpha1', kind: 'PackageMetadata', metadata: { name }, spec };
}

export function anInstall(name: string, constraints = '>=0.0.0', { of = refName, annotations, ...spec } = {}) {
  return {
    apiVersion: 'packaging.carvel.dev/v1alpha1',
    kind: 'PackageInstall',
    metadata: { name, annotations },
    spec: { serviceAccountName: 'deployer', packageRef: { refName: of, versionSelection: { constraints } }, ...spec },
  };
}

export const inlineCatalog = (objects: object[]) => ({
  inline: { paths: { 'packages/all.yml': objects.map((object) => JSON.stringify(object)).join('\n---\n') } },
});

export function aRepository(name: string, content: object[] | object, annotations?: Record<string, string>) {
  return {
    apiVersion: 'packaging.carvel.dev/v1alpha1',
    kind: 'PackageRepository',
    metadata: { name, annotations },
    spec: { fetch: Array.isArray(content) ? inlineCatalog(content) : content },
  };
}

export function aSecret(name: string, stringData: Record<string, string>) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}
