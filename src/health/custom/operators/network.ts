import { objectsAt, stringAt } from '../../../base/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { conditionsIn, describeCondition, unreported } from '../../status.ts';
import { faulty, ready, type Verdict, waiting, worstOf } from '../../verdict.ts';
import { attachmentHealth, listenerHealth, routeHealth } from '../attachments.ts';
import type { OperatorRule } from '../operator-rule.ts';

const gatewayApi = 'gateway.networking.k8s.io';

/** Gateways, routes and proxies. */
export const networkRules: OperatorRule[] = [
  { group: gatewayApi, kinds: ['GatewayClass'], faulty: { Accepted: 'False' }, ready: { Accepted: 'True' } },
  // Before Gateway API 0.6, `Ready` stood for `Programmed`.
  {
    group: gatewayApi,
    kinds: ['Gateway'],
    when: { Ready: '*', Programmed: '' },
    ready: { Ready: 'True' },
    also: listenerHealth,
  },
  {
    group: gatewayApi,
    kinds: ['Gateway', 'ListenerSet'],
    faulty: { Accepted: 'False', ResolvedRefs: 'False' },
    ready: { Accepted: 'True', Programmed: 'True' },
    also: listenerHealth,
  },
  {
    group: gatewayApi,
    kinds: ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'],
    ready: {},
    also: routeHealth,
  },
  {
    group: gatewayApi,
    kinds: ['BackendTLSPolicy'],
    ready: {},
    also: (policy) => attachmentHealth(policy) ?? unreported,
  },
  { group: 'route.openshift.io', kinds: ['Route'], ready: {}, also: admissionHealth },
  {
    group: 'projectcontour.io',
    kinds: ['HTTPProxy'],
    faulty: { 'status.conditions.errors': '*', Valid: 'False' },
    ready: { 'status.currentStatus': ['valid', ''], Valid: ['True', ''] },
  },
  { group: 'projectcontour.io', kinds: ['ExtensionService'], faulty: { Valid: 'False' }, ready: { Valid: 'True' } },
  {
    group: 'k8s.nginx.org',
    kinds: ['VirtualServer', 'TransportServer'],
    faulty: { 'status.state': 'Invalid' },
    ready: { 'status.state': ['Valid', 'Warning'] },
  },
];

/** Each router that selects an OpenShift Route reports on it. */
function admissionHealth(route: Resource): Verdict {
  const routers = objectsAt(route, 'status', 'ingress');
  if (routers.length === 0) return waiting('no router has yet admitted it');
  const verdicts = routers.map((router) => {
    const name = `router ${stringAt(router, 'routerName')}`;
    const admitted = conditionsIn(router).find(({ type }) => type === 'Admitted');
    if (!admitted) return waiting(`${name} has not yet admitted it`);
    if (admitted.status === 'True') return ready;
    return (admitted.status === 'False' ? faulty : waiting)(`${name}: ${describeCondition(admitted)}`);
  });
  return worstOf(verdicts);
}
