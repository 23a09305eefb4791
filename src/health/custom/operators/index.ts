// Rules for widely used kinds, from each operator's API types and CRDs. The first that applies counts.
import type { OperatorRule } from '../operator-rule.ts';
import { databaseRules } from './databases.ts';
import { deliveryRules } from './delivery.ts';
import { infrastructureRules } from './infrastructure.ts';
import { networkRules } from './network.ts';
import { observabilityRules } from './observability.ts';
import { plainDataRules } from './plain-data.ts';
import { securityRules } from './security.ts';
import { workloadRules } from './workloads.ts';

export const operatorRules: readonly OperatorRule[] = [
  ...plainDataRules,
  ...databaseRules,
  ...deliveryRules,
  ...infrastructureRules,
  ...networkRules,
  ...observabilityRules,
  ...securityRules,
  ...workloadRules,
];
