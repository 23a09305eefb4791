import { createServer } from 'node:https';
import { stringAt, timestamp } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { Authority } from '../certificates.ts';
import { listen, loopback } from '../loopback.ts';
import { addresses } from './addresses.ts';
import { follow } from './follow.ts';
import { Logs } from './logs.ts';
import { operators } from './operators.ts';
import { Pods } from './pods.ts';
import { addressesIn, nodeName } from './script.ts';
import { claims, defaultStorageClass, volumes } from './storage.ts';

/** Starts the simulated node. It reports on pods, addresses and volumes as a cluster would, and runs no container. */
export async function startNode(client: KubeClient, authority: Authority, onFailure: (error: unknown) => void) {
  const logs = new Logs();
  const tls = { ...authority.issue({ name: nodeName, hosts: [loopback] }), ca: authority.cert, requestCert: true };
  const version = stringAt(await client.request({ method: 'GET', path: '/version' }), 'gitVersion') ?? '';
  await client.create(builtin.storageClass, defaultStorageClass);
  const endpoint = await listen(createServer(tls, (request, response) => logs.serve(request, response)));
  await client.create(builtin.node, nodeObject(version, endpoint.port)).catch(async (error) => {
    await endpoint.close();
    throw error;
  });

  const stopping = new AbortController();
  const { signal } = stopping;
  // A range that is set aside for testing networks.
  const nextAddress = addressesIn('198.18');
  const running = Promise.all([
    follow(client, builtin.pod, new Pods(client, logs), { signal, fieldSelector: `spec.nodeName=${nodeName}` }),
    follow(client, builtin.service, addresses(client, builtin.service, nextAddress), { signal }),
    follow(client, builtin.ingress, addresses(client, builtin.ingress, nextAddress), { signal }),
    follow(client, builtin.persistentVolumeClaim, claims(client), { signal }),
    follow(client, builtin.persistentVolume, volumes(client), { signal }),
    follow(client, builtin.customResourceDefinition, operators(client, signal), { signal }),
  ]).catch(onFailure);
  return {
    async stop() {
      stopping.abort();
      await Promise.all([running, endpoint.close()]);
    },
  };
}

function nodeObject(version: string, port: number): Resource {
  const capacity = { pods: '20000', cpu: '20000', memory: '100Ti', 'ephemeral-storage': '1Pi' };
  const platform = { os: 'linux', arch: 'amd64' };
  const now = timestamp(Date.now());
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name: nodeName,
      labels: {
        'kubernetes.io/hostname': nodeName,
        'kubernetes.io/os': platform.os,
        'kubernetes.io/arch': platform.arch,
        'beta.kubernetes.io/os': platform.os,
        'topology.kubernetes.io/zone': 'sandbox',
        'node-role.kubernetes.io/simulated': '',
      },
    },
    status: {
      capacity,
      allocatable: capacity,
      addresses: [{ type: 'InternalIP', address: loopback }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      nodeInfo: {
        kubeletVersion: version,
        operatingSystem: platform.os,
        architecture: platform.arch,
        osImage: 'simulated: no container runs',
        containerRuntimeVersion: 'simulated://none',
      },
      conditions: [
        {
          type: 'Ready',
          status: 'True',
          reason: 'Simulated',
          message: 'this node is simulated: no container runs on it',
          lastHeartbeatTime: now,
          lastTransitionTime: now,
        },
      ],
    },
  };
}
