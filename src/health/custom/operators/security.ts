import type { OperatorRule } from '../operator-rule.ts';

const readyOrFaulty = { faulty: { Ready: 'False' }, ready: { Ready: 'True' } };
const compliance = { faulty: { 'status.compliant': 'NonCompliant' }, ready: { 'status.compliant': 'Compliant' } };

/** Certificates, secrets, policies and identity. */
export const securityRules: OperatorRule[] = [
  // A renewal that has failed is put off for hours, while the certificate stays valid.
  {
    group: 'cert-manager.io',
    kinds: ['Certificate'],
    when: { Ready: 'True', Issuing: 'False' },
    ready: { Ready: 'True' },
  },
  {
    group: 'cert-manager.io',
    kinds: ['Certificate'],
    faulty: { Issuing: 'False/Failed' },
    busy: { Issuing: 'True' },
    ready: { Ready: 'True' },
  },
  {
    group: 'cert-manager.io',
    kinds: ['CertificateRequest'],
    failed: { Denied: 'True', InvalidRequest: 'True', Ready: 'False/Failed' },
    ready: { Ready: 'True' },
  },
  { group: 'cert-manager.io', kinds: ['Issuer', 'ClusterIssuer'], ...readyOrFaulty },
  { group: 'trust.cert-manager.io', kinds: ['Bundle'], faulty: { Synced: 'False' }, ready: { Synced: 'True' } },
  {
    group: 'external-secrets.io',
    kinds: ['ExternalSecret', 'PushSecret', 'SecretStore', 'ClusterSecretStore'],
    ...readyOrFaulty,
  },
  { group: 'bitnami.com', kinds: ['SealedSecret'], faulty: { Synced: 'False' }, ready: { Synced: 'True' } },
  {
    group: 'kyverno.io',
    kinds: ['Policy', 'ClusterPolicy'],
    when: { 'status.ready': ['', 'false'] },
    ready: { Ready: 'True' },
  },
  {
    group: 'templates.gatekeeper.sh',
    kinds: ['ConstraintTemplate'],
    faulty: { 'status.byPod.errors': '*' },
    ready: { 'status.created': 'true' },
  },
  // One that is placed on no cluster gets no verdict.
  { group: 'policy.open-cluster-management.io', kinds: ['Policy'], when: { 'status.compliant': '*' }, ...compliance },
  {
    group: 'policy.open-cluster-management.io',
    kinds: ['ConfigurationPolicy', 'OperatorPolicy', 'CertificatePolicy'],
    ...compliance,
  },
  {
    group: 'k8s.keycloak.org',
    kinds: ['Keycloak'],
    faulty: { HasErrors: 'True' },
    busy: { RollingUpdate: 'True' },
    ready: { Ready: 'True' },
  },
  // The older operator stays in the phase `reconciling` for as long as all is well.
  {
    group: 'keycloak.org',
    kinds: ['Keycloak', 'KeycloakRealm', 'KeycloakClient'],
    faulty: { 'status.phase': 'failing' },
    ready: { 'status.ready': 'true' },
  },
  { group: 'k8s.keycloak.org', kinds: ['KeycloakRealmImport'], faulty: { HasErrors: 'True' }, ready: { Done: 'True' } },
];
