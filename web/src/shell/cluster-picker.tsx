import { useState } from 'react';
import type { ClusterFacts, ClusterState, Problem } from '../../../src/server/wire.ts';
import { type Scope, scopeOf, useSession, useStream } from '../api/index.ts';
import { ClusterName, HealthBadge } from '../ui/index.ts';
import { Picker } from './picker.tsx';
import { useClusterFacts, useSwitch } from './place.ts';

function Mark({ facts, problem }: { facts?: ClusterFacts; problem?: Problem | null }) {
  if (problem?.code === 'unauthorized') return <HealthBadge state="unknown">Sign in</HealthBadge>;
  if (problem?.code === 'invalid') return <HealthBadge state="failed">Misconfigured</HealthBadge>;
  if (problem) return <HealthBadge state="failed">Unreachable</HealthBadge>;
  if (!facts) return <HealthBadge state="unknown">Checking</HealthBadge>;
  if (facts.controller === 'absent') return <HealthBadge state="warning">No controller</HealthBadge>;
  if (facts.controller === 'stopped') return <HealthBadge state="warning">Controller stopped</HealthBadge>;
  return <HealthBadge state="ready">{facts.version?.replace(/[-+].*/, '')}</HealthBadge>;
}

const collect = (states: Map<string, ClusterState> | undefined, state: ClusterState) =>
  new Map(states).set(state.name, state);

export function ClusterPicker({ scope }: { scope: Scope }) {
  const { clusters } = useSession();
  const switchTo = useSwitch();
  const { error } = useClusterFacts(scope);
  const [open, setOpen] = useState(false);
  // Only on request: reaching a context may run its credential plugin.
  const { data: states, error: silence } = useStream(open ? '/clusters' : undefined, collect);

  const choicesFor = (search: string) =>
    clusters
      .filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))
      .map(({ name }) => ({
        value: name,
        label: name,
        aside: <Mark {...(silence ? { problem: silence } : states?.get(name))} />,
        choose: () => switchTo(scopeOf(name, scope.namespace)),
      }));
  return (
    <Picker
      label="Cluster"
      icon={error ? 'alert' : 'cluster'}
      current={scope.cluster}
      shown={<ClusterName name={scope.cluster} />}
      placeholder="Find a cluster"
      choicesFor={choicesFor}
      onToggle={setOpen}
    />
  );
}
